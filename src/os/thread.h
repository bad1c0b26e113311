/* For this folder alone: the others use worker.h or parallel.h. */
#pragma once

#include <pthread.h>

/* The thread takes no signals. Returns 0, or the cause as an errno value. */
int thread_start(pthread_t *thread, void *(*run)(void *argument), void *argument);
