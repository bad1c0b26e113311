/*
 * The open events of a run, and their totals. A watch is the plan's events for one thread and all
 * that it starts, or for a cgroup or all, on one CPU.
 *
 * A thread that is born during an attach may or may not have inherited its creator's events, and
 * the kernel does not say which. So it gets its own as well, and when samples show a thread to
 * have two on one CPU, the younger is retired with all that it counted. Nothing is missed: whoever
 * has the younger has it from a thread that was born with the older.
 */
#pragma once

#include "collector/perf_buffers.h"

struct open_event {
    int fd; /* -1 where the event does not belong */
    bool is_retired;
};

struct perf_watches {
    const struct perf_limits *limits;
    const struct perf_buffers *buffers;
    perf_plan *plan;
    VECTOR(struct open_event) all; /* by thread, oldest first; then by CPU; then as planned */
    struct map by_event_id;        /* 1 + the index */
};

/* On every CPU or on none. `pid` and `flags` are perf_event_open's. False with errno set. */
bool perf_watches_add(struct perf_watches *watches, int pid, unsigned long flags);
/* How many descriptors there would be after so many more calls of perf_watches_add. */
size_t perf_watches_descriptors(const struct perf_watches *watches, size_t more, size_t *threads);
/* NULL if the id is not one of ours. */
struct planned_event *perf_watches_find(const struct perf_watches *watches, uint64_t event_id);
/* Whether a sample from this event only repeats what another event says of the thread. */
bool perf_watches_is_double(struct perf_watches *watches, struct thread *thread, uint64_t event_id);
void perf_watches_set_enabled(const struct perf_watches *watches, bool is_enabled);
/*
 * Fills one for each planned event. By the kernel's account, an event's enabled time includes
 * what its threads spent on other CPUs. So one that needs a counter takes the running time of the
 * plan's last event, which must need none and be on all CPUs.
 */
void perf_watches_read(const struct perf_watches *watches, struct event_totals *totals);
/* The totals stay, and more can be added. */
void perf_watches_close(struct perf_watches *watches);
void perf_watches_cleanup(struct perf_watches *watches);
