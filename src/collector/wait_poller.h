/*
 * Asks /proc where blocked threads are: all that an ordinary user can do, and the only way for a
 * thread that was blocked before the run. It stops no thread.
 */
#pragma once

#include "collector/switch_tracker.h"

struct wait_poller {
    struct switch_tracker *tracker;
    size_t stack_size;
    struct buffer room;
    uint64_t least_age_ns; /* rises while more threads wait than there is time for */
};

/* Takes the stacks of up to `limit` blocked threads that have none. */
void wait_poller_poll(struct wait_poller *poller, uint64_t now_ns, size_t limit);
/* For a wide subject: makes the threads known that may never run while it is watched. */
void wait_poller_find_threads(struct recorder *recorder, const struct subject *subject);
