/* A perf sample's addresses, registers and stack bytes, as a stack of the stream. */
#pragma once

#include "formats/perf_data_survey.h"
#include "stream/tasks.h"

struct perf_stacks {
    const struct perf_survey *survey;
    u64_vector kernel, user;
    struct snapshot snapshot;
    /* How many samples had each, for the warnings. */
    uint64_t in_guests, foreign_snapshots, with_user_chain;
};

/* The stack is valid until the next call. */
struct stack perf_stack_of(struct perf_stacks *stacks, const struct perf_sample *sample,
                           unsigned mode, struct process *process);
void perf_stacks_cleanup(struct perf_stacks *stacks);
