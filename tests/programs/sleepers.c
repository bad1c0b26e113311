/*
 * sleepers COUNT: one thread works while COUNT others wait in epoll_wait, which any ptrace stop
 * would cut short. Prints its pid and, after a line of input, how often that happened.
 */
#include "spin.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <unistd.h>

static int nothing, disturbances;

static void *wait_for_nothing(void *unused)
{
    for (struct epoll_event event; epoll_wait(nothing, &event, 1, -1) < 0;)
        __atomic_fetch_add(&disturbances, 1, __ATOMIC_RELAXED);
    return unused;
}

FRAME void *work(void *unused)
{
    SPIN_SECONDS(300);
    return unused;
}

int main(int count, char **arguments)
{
    pthread_t thread;
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    nothing = epoll_create1(0);
    for (int left = count > 1 ? atoi(arguments[1]) : 0; left > 0; left--)
        pthread_create(&thread, NULL, wait_for_nothing, NULL);
    pthread_create(&thread, NULL, work, NULL);
    printf("%d\n", (int)getpid());
    fflush(stdout);
    getchar();
    printf("%d\n", __atomic_load_n(&disturbances, __ATOMIC_RELAXED));
    return 0;
}
