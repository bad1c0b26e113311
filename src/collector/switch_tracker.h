/*
 * Follows each thread off its CPU and back, and writes the waits and preemptions. What is written
 * each second is bounded: beyond that, brief ones are merged. Times are the monotonic clock's.
 */
#pragma once

#include "collector/recorder.h"

enum switch_phase { PHASE_UNSEEN, PHASE_RUNNING, PHASE_BLOCKED, PHASE_PREEMPTED };

struct merged_intervals {
    uint64_t start_ns, end_ns, count, total_ns;
};

/* The time that a thread has been in one phase. */
struct stretch {
    enum switch_phase phase;
    uint32_t flags; /* OFF_CPU_... */
    bool was_polled, was_found_blocked;
    uint64_t since_ns;
    uint64_t ready_ns;  /* when it was woken; 0 if that is not known */
    uint64_t polled_ns; /* a polled stack holds only if the thread did not run before this */
};

struct switch_state {
    struct stretch now;
    struct merged_intervals merged[2]; /* waits, preemptions */
};

struct switch_tracker {
    struct recorder *recorder;
    bool has_exact_stacks;
    bool has_unpolled;  /* some blocked thread may lack a stack */
    uint64_t since_ns;  /* earlier records say nothing; UINT64_MAX while it does not watch */
    uint64_t latest_ns; /* of the records so far */
    uint64_t merged_since_ns;
    uint64_t written; /* intervals since then */
};

/* NULL for a thread that has exited, or has no id. */
struct stretch *switch_tracker_stretch(const struct switch_tracker *tracker, struct thread *thread);
void switch_tracker_leave(struct switch_tracker *tracker, struct thread *thread, uint64_t time_ns,
                          bool is_preempted);
void switch_tracker_return(struct switch_tracker *tracker, struct thread *thread, uint64_t time_ns);
/* Writes what was merged, if it is time to. */
void switch_tracker_settle(struct switch_tracker *tracker, uint64_t now_ns);
/* Writes all up to that time. Unless it goes on, each thread is unseen again. */
void switch_tracker_cut(struct switch_tracker *tracker, uint64_t time_ns, bool goes_on);
