/* A lock under which threads can wait for each other's changes. Zeroed, it is ready. */
#pragma once

#include "os/lock.h"

struct monitor {
    struct lock lock;
    pthread_cond_t changed;
};

/* Lets go of the lock until a change is announced, or for no reason: call it in a loop. */
static inline void monitor_wait(struct monitor *monitor)
{
    pthread_cond_wait(&monitor->changed, &monitor->lock.mutex);
}

static inline void monitor_announce(struct monitor *monitor)
{
    pthread_cond_broadcast(&monitor->changed);
}
