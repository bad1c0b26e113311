#include "collector/event_survey.h"

#include "base/io.h"
#include "collector/event_trial.h"
#include "collector/trials.h"
#include "events/event_names.h"

/* How the event can be used, or NULL if it cannot. */
static const char *try_name(const struct event_sources *sources, const struct perf_limits *limits,
                            const char *name)
{
    SCOPED(event_list) event_list list = {0};
    SCOPED(event_codes) event_codes codes = {0};
    SCOPED(perf_plan) perf_plan plan = {0};
    if (!succeeded(event_list_parse(name, &list)) ||
        !succeeded(event_codes_find(sources, list.items, &codes)))
        return NULL;
    FOR_EACH (code, &codes) {
        bool is_wide = code->pmu && pmu_is_for_package(code->pmu);
        struct event_trial trial = {limits, is_wide, &plan};
        event_trial_add(&trial, code, list.items, NS_PER_MS);
        if (succeeded(event_trial_settle(&trial)))
            return is_wide                                  ? ", with --analyze-system"
                   : planned_is_sampled(vector_last(&plan)) ? ""
                                                            : ", counted only";
    }
    return NULL;
}

struct error *event_survey(struct buffer *out)
{
    static const char *const kinds[] = {[PERF_TYPE_HARDWARE] = "hardware",
                                        [PERF_TYPE_SOFTWARE] = "software",
                                        [PERF_TYPE_TRACEPOINT] = "tracepoint",
                                        [PERF_TYPE_CACHE] = "cache",
                                        [PERF_TYPE_RAW] = "PMU"};
    TRY(trial_perf_events());
    struct perf_limits limits = {.missing_flags = PERF_USE_CLOCK_ID,
                                 .is_user_only = !succeeded(trial_kernel_samples())};
    SCOPED(event_sources) struct event_sources sources = {0};
    SCOPED(string_list) string_list names = {0};
    event_sources_read(&sources, "/sys");
    event_names_list(&sources, false, &names);
    const char *use = NULL;
    uint32_t previous = 0;
    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i], *aliases = generic_event_aliases(i);
        uint32_t type = i < GENERIC_EVENT_COUNT ? generic_event_at(i).type
                        : strchr(name, ':')     ? PERF_TYPE_TRACEPOINT
                                                : PERF_TYPE_RAW;
        /* Closing a tracepoint takes tens of milliseconds, so one that opens speaks for the rest.
         */
        if (type != PERF_TYPE_TRACEPOINT || previous != type || !use)
            use = try_name(&sources, &limits, name);
        previous = type;
        if (use)
            buffer_printf(out, "%-39s %s%s%s%s\n", name, kinds[type], use, *aliases ? "; also" : "",
                          aliases);
    }
    return NULL;
}
