/* A library that has a lock in its .bss, and is on no stack while that is waited for. */
#include <pthread.h>

static pthread_mutex_t cache_lock;

pthread_mutex_t *lock_of_library(void)
{
    return &cache_lock;
}
