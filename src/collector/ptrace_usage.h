/* What /proc says of a thread's use of the CPU. It is read without disturbing the thread. */
#pragma once

#include "collector/recorder.h"

/* Totals, which the kernel updates at its ticks and when the thread gets or leaves a CPU. */
struct thread_times {
    uint64_t running_ns;
    uint64_t queued_ns; /* ready, but waiting for a CPU; always 0 without scheduler statistics */
};

struct thread_state {
    bool is_runnable;
    uint32_t cpu; /* the last one that it ran on */
    uint64_t running_ns;
    char name[16];
};

/* Without CONFIG_SCHED_INFO, CPU time comes in hundredths of a second. */
bool usage_has_statistics(void);
bool usage_read_times(struct task_ids ids, bool has_statistics, struct thread_times *times);
bool usage_read_state(struct task_ids ids, struct thread_state *state);
