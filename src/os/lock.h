/* Mutual exclusion between threads. A zeroed lock is free, and needs no cleanup. */
#pragma once

#include "base/memory.h"

#include <pthread.h>

struct lock {
    pthread_mutex_t mutex;
};

static inline struct lock *lock_take(struct lock *lock)
{
    pthread_mutex_lock(&lock->mutex);
    return lock;
}

static inline void lock_release(struct lock *lock)
{
    pthread_mutex_unlock(&lock->mutex);
}

DEFINE_CLEANUP(held, struct lock *, lock_release)

/* Until the end of the scope. */
#define HOLD(which) SCOPED(held) __attribute__((unused)) struct lock *held_ = lock_take(which)
