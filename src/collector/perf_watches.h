/*
 * The open events of a run, and their totals.
 *
 * A thread that is born during an attach may or may not have inherited its creator's events, and
 * the kernel does not say which. So it gets its own as well, and when samples show a thread to
 * have two on one CPU, the younger is retired with all that it counted. Nothing is missed: whoever
 * has the younger has it from a thread that was born with the older.
 */
#pragma once

#include "collector/perf_buffers.h"

/* The two events that watch one thread and all that it starts, or a cgroup or all, on one CPU. */
struct watch {
    int clock_fd; /* -1 on a CPU that is not sampled */
    int side_band_fd;
    uint32_t cpu;
    bool is_retired;
};

struct watch_totals {
    uint64_t clock_ns, samples_lost, side_band_lost;
};

struct perf_watches {
    const struct perf_limits *limits;
    const struct perf_buffers *buffers;
    struct perf_attributes clock, side_band;
    VECTOR(struct watch) all; /* oldest first */
    struct map by_event_id;   /* 1 + the index */
    struct watch_totals closed;
};

/* On every CPU or on none. `pid` and `flags` are perf_event_open's. False with errno set. */
bool perf_watches_add(struct perf_watches *watches, int pid, unsigned long flags);
/* Whether a sample from this event only repeats what another event says of the thread. */
bool perf_watches_is_double(struct perf_watches *watches, struct thread *thread, uint64_t event_id);
void perf_watches_set_enabled(const struct perf_watches *watches, bool is_enabled);
struct watch_totals perf_watches_read(const struct perf_watches *watches);
/* The totals stay, and more can be added. */
void perf_watches_close(struct perf_watches *watches);
