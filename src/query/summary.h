/* The figures of a run, and how far to trust them. */
#pragma once

#include "query/hw_readings.h"

struct summary {
    /* Of the view. */
    uint64_t samples, whole_stacks, cpu_time_ns;
    /* Of the whole run. */
    struct event_readings events;
    uint64_t run_samples;
    uint64_t elapsed_ns, paused_ns;
    uint64_t counted_ns,
        unsampled_ns;    /* CPU time by the kernel's account, and its part without samples */
    double average_cpus; /* busy, outside pauses */
    uint64_t lost_samples;
    size_t thread_count, process_count;
    /* What an imported format leaves unknown. */
    bool lacks_samples, lacks_elapsed, lacks_threads, lacks_processes;
    bool lacks_health;    /* losses, and whether stacks are whole */
    bool lacks_unsampled; /* only the collector reads the kernel's own account */
};

struct summary summary_of(const struct view *view);
void summary_cleanup(struct summary *summary);
/* A few words for an enum unwind_stop, and a name for scripts. */
const char *stop_reason_text(uint32_t reason);
const char *stop_reason_key(uint32_t reason);
