#include "events/event_names.h"

#include "base/text.h"
#include "events/event_types.h"

#include <stdio.h>
#include <strings.h>

enum { HARDWARE_COUNT = 10, SOFTWARE_COUNT = 10 };

/* Hardware, then software, each in the order of their numbers. A row's first name is perf's. */
static const char *const named[HARDWARE_COUNT + SOFTWARE_COUNT] = {
    "cycles cpu-cycles CPU_CLK_UNHALTED.THREAD CPU_CLK_UNHALTED.THREAD_P CPU_CLK_UNHALTED.CORE",
    "instructions INST_RETIRED.ANY INST_RETIRED.ANY_P",
    "cache-references LONGEST_LAT_CACHE.REFERENCE",
    "cache-misses LONGEST_LAT_CACHE.MISS",
    "branches branch-instructions BR_INST_RETIRED.ALL_BRANCHES",
    "branch-misses BR_MISP_RETIRED.ALL_BRANCHES",
    "bus-cycles",
    "stalled-cycles-frontend",
    "stalled-cycles-backend",
    "ref-cycles CPU_CLK_UNHALTED.REF_TSC CPU_CLK_UNHALTED.REF",
    "cpu-clock",
    "task-clock",
    "page-faults faults",
    "context-switches cs",
    "cpu-migrations migrations",
    "minor-faults",
    "major-faults",
    "alignment-faults",
    "emulation-faults",
    "cgroup-switches",
};

static const char caches[][10] = {"L1-dcache", "L1-icache", "LLC", "dTLB",
                                  "iTLB",      "branch",    "node"};
/* For each kind of access: all of them, and those that missed. */
static const char accesses[][16] = {"loads",        "load-misses", "stores",
                                    "store-misses", "prefetches",  "prefetch-misses"};

_Static_assert(GENERIC_EVENT_COUNT == COUNT_OF(named) + COUNT_OF(caches) * COUNT_OF(accesses),
               "every event has an index");

struct generic_event generic_event_at(size_t index)
{
    struct generic_event event = {.type = PERF_TYPE_HARDWARE, .config = (uint32_t)index};
    if (index >= COUNT_OF(named)) {
        size_t cache = (index - COUNT_OF(named)) / COUNT_OF(accesses);
        size_t access = (index - COUNT_OF(named)) % COUNT_OF(accesses);
        event.type = PERF_TYPE_CACHE;
        event.config = (uint32_t)(cache | access / 2 << 8 | access % 2 << 16);
        snprintf(event.name, sizeof event.name, "%s-%s", caches[cache], accesses[access]);
        return event;
    }
    memcpy(event.name, named[index], strcspn(named[index], " "));
    if (index >= HARDWARE_COUNT) {
        event.type = PERF_TYPE_SOFTWARE;
        event.config =
            index + 1 == COUNT_OF(named) ? PERF_CGROUP_SWITCHES : event.config - HARDWARE_COUNT;
    }
    return event;
}

const char *generic_event_aliases(size_t index)
{
    return index < COUNT_OF(named) ? strchrnul(named[index], ' ') : "";
}

size_t generic_event_find(const char *name)
{
    for (size_t index = 0; index < GENERIC_EVENT_COUNT; index++) {
        SCOPED(string_list) string_list names = {0};
        string_list_add(&names, generic_event_at(index).name);
        string_list_split(&names, generic_event_aliases(index), " ");
        FOR_EACH (known, &names)
            if (strcasecmp(*known, name) == 0)
                return index;
    }
    return GENERIC_EVENT_COUNT;
}
