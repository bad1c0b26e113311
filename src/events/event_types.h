/* The kinds of event that have a fixed number in perf_event_open(2). A PMU's is in sysfs. */
#pragma once

enum {
    PERF_TYPE_HARDWARE = 0,
    PERF_TYPE_SOFTWARE = 1,
    PERF_TYPE_TRACEPOINT = 2,
    PERF_TYPE_CACHE = 3,
    PERF_TYPE_RAW = 4,
};

/* Software events. */
enum {
    PERF_CPU_CLOCK = 0,
    PERF_TASK_CLOCK = 1,
    PERF_CONTEXT_SWITCHES = 3,
    PERF_CPU_MIGRATIONS = 4,
    PERF_DUMMY = 9,
    PERF_CGROUP_SWITCHES = 11,
};
