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

/* Every analysis samples by timer, so each can run wherever a program can be launched. */
static void judge_analyses(struct target_check *check, const struct target_ability *launch)
{
    for (const struct analysis *analysis = analyses; analysis->name; analysis++)
        vector_push(&check->analyses,
                    (struct target_ability){xstrdup(analysis->name), launch->is_supported,
                                            xstrdup(launch->reason)});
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
