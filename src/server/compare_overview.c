/* Whether some runs can be compared, their totals and the verdict. */
#include "base/io.h"
#include "profile/lacks.h"
#include "query/comparable.h"
#include "query/hw_intake.h"
#include "server/comparers.h"

#include <math.h>

/* A crash, or a filter that names what was only renamed, would pass as a speed-up. */
static bool can_be_judged(const struct comparison *comparison)
{
    FOR_EACH (run, &comparison->runs)
        if (!run->view.tallies.count)
            return false;
    return !comparison->allows_incomplete;
}

struct error *read_verdict(const struct exchange *exchange, const struct comparison *comparison,
                           struct verdict *verdict)
{
    const char *text = exchange_text(exchange, "threshold");
    char *end = NULL;
    double percent = text ? strtod(text, &end) : INFINITY;
    if (text && (*end || !isfinite(percent) || percent < 0))
        return error_usage("the threshold is a percentage such as 10 or 2.5, not '%s'", text);
    *verdict = verdict_of(comparison, can_be_judged(comparison) ? percent : INFINITY);
    return NULL;
}

static void add_name(json_t *set, const char *name)
{
    SCOPED(json) json_t *text = json_text(name);
    json_object_set(set, json_string_value(text), text);
}

/* Takes over the set. */
static json_t *json_names(json_t *set)
{
    json_t *array = json_array(), *name;
    const char *key;
    json_object_foreach (set, key, name)
        json_array_append(array, name);
    json_decref(set);
    return array;
}

/* By name, since pids and tids differ from run to run. */
static json_t *json_choices(const struct pairing *pairing)
{
    json_t *processes = json_object(), *threads = json_object(), *modules = json_object(),
           *tasks = json_object();
    FOR_EACH (run, &pairing->runs) {
        const struct profile *profile = run->profile;
        SCOPED(map) struct map seen = {0};
        FOR_EACH (process, &profile->processes)
            add_name(processes, process->name);
        FOR_EACH (thread, &profile->threads)
            add_name(threads, thread->name);
        for (size_t id = 1; id < profile->modules.count; id++)
            add_name(modules, profile->modules.items[id].name);
        FOR_EACH (interval, &profile->intervals) {
            if (interval->kind == INTERVAL_TASK && !map_get(&seen, (uintptr_t)interval->name)) {
                map_put(&seen, (uintptr_t)interval->name, 1);
                add_name(tasks, interval->name);
            }
        }
    }
    return json_pack("{s:o, s:o, s:o, s:o}", "process", json_names(processes), "thread",
                     json_names(threads), "module", json_names(modules), "task", json_names(tasks));
}

static json_t *json_lacks(const struct pairing *pairing)
{
    json_t *set = json_object();
    FOR_EACH (run, &pairing->runs)
        for (enum lack lack = 0; lack < LACK_COUNT; lack++)
            if (profile_lacks(run->profile, lack))
                add_name(set, lack_key(lack));
    return json_names(set);
}

/* A run of a refused comparison has no view, and so only its profile's own events. */
static json_t *events_of(const struct compared_run *run)
{
    json_t *set = json_object();
    const struct view *view = &run->view;
    for (size_t index = COST_FIRST_EVENT; index < view->costs.width; index++)
        if (view_has_samples_of(view, index))
            add_name(set, view_event(view, index)->name);
    FOR_EACH (event, &run->profile->events)
        if (!view->profile && !(event->flags & EVENT_ABSENT))
            add_name(set, event->name);
    return set;
}

static json_t *json_common_events(const struct compared_run *runs, size_t count)
{
    json_t *common = events_of(runs);
    for (size_t at = 1; at < count; at++) {
        SCOPED(json) json_t *own = events_of(&runs[at]);
        json_t *name;
        const char *key;
        void *next;
        json_object_foreach_safe(common, next, key, name)
        {
            if (!json_object_get(own, key))
                json_object_del(common, key);
        }
    }
    return json_names(common);
}

struct error *compare_overview(struct exchange *exchange, struct pairing *pairing)
{
    struct comparison *comparison = NULL;
    SCOPED(error) struct error *refusal = pairing_comparison(pairing, BY_STACK, &comparison);
    if (refusal && !comparison_refusal_reason(refusal))
        return TAKE(refusal);
    SCOPED(verdict) struct verdict verdict = {0};
    if (!refusal)
        TRY(read_verdict(exchange, comparison, &verdict));
    uint64_t end_ns = 0;
    FOR_EACH (run, &pairing->runs)
        end_ns = MAX(end_ns, run->profile->run.end_ns);
    json_t *object =
        json_pack("{s:b, s:o, s:o, s:f, s:o}", "is_comparable", !refusal, "events",
                  json_common_events(refusal ? pairing->runs.items : comparison->runs.items,
                                     pairing->runs.count),
                  "lacks", json_lacks(pairing), "end_time", (double)end_ns / (double)NS_PER_SECOND,
                  "choices", json_choices(pairing));
    if (refusal) {
        json_object_set_new(object, "reason", json_text(comparison_refusal_reason(refusal)));
        json_object_set_new(object, "kind", json_string(error_kind_key(refusal->kind)));
    } else {
        json_object_update_new(object, comparison_json(comparison, &verdict));
        json_object_set_new(object, "is_cpu_time", json_boolean(comparison->is_cpu_time));
        json_object_set_new(object, "concerns", json_concerns(&comparison->warnings));
    }
    return exchange_reply(exchange, object);
}
