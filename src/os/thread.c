#include "os/thread.h"

#include <signal.h>

/* As much as a main thread has, which musl and macOS do not give by default. */
enum { THREAD_STACK_SIZE = 8 << 20 };

int thread_start(pthread_t *thread, void *(*run)(void *argument), void *argument)
{
    sigset_t all, usual;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, THREAD_STACK_SIZE);
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &usual);
    int cause = pthread_create(thread, &attributes, run, argument);
    pthread_sigmask(SIG_SETMASK, &usual, NULL);
    pthread_attr_destroy(&attributes);
    return cause;
}
