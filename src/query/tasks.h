/* Finds the task that a thread was in at some moment. A thread's tasks nest. */
#pragma once

#include "profile/profile.h"

struct task_span {
    uint32_t thread;
    uint64_t start_ns, end_ns;
    const char *name;
    size_t enclosing; /* an index plus one */
};

/* One thread's spans. Its time is cut into about as many equal steps, so a search is short. */
struct task_track {
    size_t first, end;
    uint64_t start_ns;
    unsigned step_bits;
    size_t first_step, step_count;
};

struct task_index {
    VECTOR(struct task_span) spans;
    u32_vector first_rows; /* by thread: a profile has another row for it after each exec */
    VECTOR(struct task_track) tracks; /* by first row, and one for the tasks of no thread */
    VECTOR(size_t) steps; /* the first span that starts in or after each; a track has one more */
};

struct task_index task_index_of(const struct profile *profile);
/* The innermost one's index plus one, or 0. */
size_t task_span_at(const struct task_index *index, uint32_t thread, uint64_t time_ns);
void task_index_cleanup(struct task_index *index);
