#include "target/check.h"

#include "events/analysis.h"
#include "target/question.h"

static void add_fact(struct target_check *check, const char *name, const char *text, bool is_number)
{
    if (text)
        vector_push(&check->facts, (struct target_fact){xstrdup(name), xstrdup(text), is_number});
}

static struct error *read_findings(struct target_check *check, struct reader in)
{
    while (in.left) {
        uint64_t kind = reader_varint(&in);
        SCOPED(heap) char *name = target_quote(reader_blob(&in));
        SCOPED(heap) char *text = target_quote(reader_blob(&in));
        if (kind == FINDING_YES || kind == FINDING_NO)
            vector_push(&check->abilities,
                        (struct target_ability){TAKE(name), kind == FINDING_YES, TAKE(text)});
        else
            add_fact(check, name, text, kind == FINDING_NUMBER);
    }
    return reader_check(&in, "description of the target");
}

/* `needed` decides. Without `wanted` it runs, but falls short in the way that `lack` says. */
static const struct condition {
    const char *needed, *wanted, *lack;
} conditions[] =
    {
        [COUNTERS_UNUSED] = {"launch"},
        [COUNTERS_OPTIONAL] = {"launch"},
        [COUNTERS_WANTED] = {"launch", "counters", "only by timer, without cycles or CPI"},
        [COUNTERS_NEEDED] = {"counters"},
        [COUNTERS_AS_LISTED] = {"perf_events", "counters", "but not the hardware's events"},
},
  for_switches = {"perf_events", "kernel_samples", "with stacks only for long waits"};

static void judge_analyses(struct target_check *check, const struct target_ability *launch)
{
    for (const struct analysis *analysis = analyses; analysis->name; analysis++) {
        const struct condition *condition =
            analysis->watches_switches ? &for_switches : &conditions[analysis->counters];
        const struct target_ability *needed = target_check_ability(check, condition->needed);
        const struct target_ability *wanted =
            condition->wanted ? target_check_ability(check, condition->wanted) : NULL;
        needed = needed && launch->is_supported ? needed : launch;
        bool falls_short = needed->is_supported && wanted && !wanted->is_supported;
        vector_push(&check->analyses,
                    (struct target_ability){
                        xstrdup(analysis->name), needed->is_supported,
                        falls_short ? xasprintf("%s: %s", condition->lack, wanted->reason)
                                    : xstrdup(needed->reason)});
    }
}

struct error *target_list_events(struct target *target, string_list *lines)
{
    SCOPED(buffer) struct buffer answer = {0};
    SCOPED(string_list) string_list raw = {0};
    TRY(target_ask(target, MESSAGE_LIST_EVENTS, MESSAGE_EVENT_LIST, &answer));
    string_list_split(&raw, buffer_text(&answer), "\n");
    FOR_EACH (line, &raw)
        string_list_take(lines, target_quote(bytes_of_text(*line)));
    return NULL;
}

struct error *target_check_run(struct target *target, struct target_check *check)
{
    SCOPED(buffer) struct buffer findings = {0};
    TRY(target_ask(target, MESSAGE_INSPECT, MESSAGE_FINDINGS, &findings));
    TRY(read_findings(check, reader_of(buffer_bytes(&findings))));
    add_fact(check, "collector_path", target->collector_path, false);
    add_fact(check, "collector_replaced", target->replaced_version, false);
    const struct target_ability *launch = target_check_ability(check, "launch");
    if (!launch || !target_check_fact(check, "arch") || !target_check_fact(check, "kernel"))
        return error_new("what answers on %s is not Sonde's collector", target->name);
    judge_analyses(check, launch);
    return NULL;
}

const char *target_check_fact(const struct target_check *check, const char *name)
{
    FOR_EACH (fact, &check->facts)
        if (text_equal(fact->name, name))
            return fact->text;
    return NULL;
}

const struct target_ability *target_check_ability(const struct target_check *check,
                                                  const char *name)
{
    FOR_EACH (ability, &check->abilities)
        if (text_equal(ability->name, name))
            return ability;
    return NULL;
}

static void ability_cleanup(struct target_ability *ability)
{
    free(ability->name);
    free(ability->reason);
}

void target_check_cleanup(struct target_check *check)
{
    FOR_EACH (fact, &check->facts) {
        free(fact->name);
        free(fact->text);
    }
    FOR_EACH (ability, &check->abilities)
        ability_cleanup(ability);
    FOR_EACH (analysis, &check->analyses)
        ability_cleanup(analysis);
    vector_free(&check->facts);
    vector_free(&check->abilities);
    vector_free(&check->analyses);
}
