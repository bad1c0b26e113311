/* Finds the task that a thread was in at some moment. A thread's tasks nest. */
#pragma once

#include "profile/profile.h"

struct task_span {
    uint32_t thread;
    uint64_t start_ns, end_ns;
    const char *name;
    size_t enclosing; /* an index plus one */
};

struct task_index {
    VECTOR(struct task_span) spans;
    u32_vector first_rows; /* by thread: a profile has another row for it after each exec */
};

struct task_index task_index_of(const struct profile *profile);
/* The innermost one's index plus one, or 0. */
size_t task_span_at(const struct task_index *index, uint32_t thread, uint64_t time_ns);
/* The innermost one's name, or NULL. */
const char *task_at(const struct task_index *index, uint32_t thread, uint64_t time_ns);
void task_index_cleanup(struct task_index *index);
