/* From an event as the user wrote it to the numbers that perf_event_open takes. */
#pragma once

#include "events/event_list.h"
#include "events/event_sources.h"

struct event_code {
    char *name; /* in results */
    uint32_t type;
    uint64_t config[3];
    const struct pmu *pmu; /* NULL for the kernel's own events, and where /sys names no core PMU */
    char *scale;           /* what one count stands for, as /sys says it; NULL for 1 */
};

typedef VECTOR(struct event_code) event_codes;

/* Adds one, or one for each kind of core that has the event. The sources must outlive them. */
MUST_USE struct error *event_codes_find(const struct event_sources *sources,
                                        const struct event_spec *spec, event_codes *codes);
void event_codes_cleanup(event_codes *codes);
/* For results: on a machine with several kinds of core, it names the PMU. */
NEVER_NULL char *event_name(const struct event_sources *sources, const struct event_spec *spec,
                            const struct pmu *pmu);
/* Adds every name that the machine knows, whether or not it opens. Tracepoints come last. */
void event_names_list(const struct event_sources *sources, bool with_aliases, string_list *names);
