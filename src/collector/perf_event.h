/* Opens perf events with as many features as this kernel and this user's rights allow. */
#pragma once

#include "base/error.h"
#include "collector/perf_abi.h"

/* What the kernel turned out to lack. Zeroed, it lacks nothing. */
struct perf_limits {
    uint64_t missing_flags;
    uint64_t missing_formats;
    bool has_no_dummy;
    bool is_user_only;
};

struct perf_place {
    int pid, cpu;
    unsigned long flags;
};

/* Returns a descriptor, or -1 with errno set. */
int perf_event_open(const struct perf_limits *limits, struct perf_attributes attributes,
                    struct perf_place place);
/* The same in a group, unless `leader_fd` is -1. */
int perf_event_open_member(const struct perf_limits *limits, struct perf_attributes attributes,
                           struct perf_place place, int leader_fd);
/* Learns the limits by opening a disabled event with these attributes on this process. */
MUST_USE struct error *perf_limits_probe(struct perf_limits *limits,
                                         struct perf_attributes attributes, int cpu);
/* Whether this user cannot even sample a process of their own, for lack of rights or support. */
bool perf_is_out_of_reach(bool with_stacks);
/* Why perf_event_open failed with the current errno, and what mends it. */
MUST_USE struct error *perf_event_error(int needed_paranoia);
