/* Checks that signals and job control work as ever. Exits with 42 if so, or the failed step. */
#include "spin.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile sig_atomic_t sum;

static void add_value(int number, siginfo_t *info, void *context)
{
    (void)number, (void)context;
    sum += info->si_pid == getpid() ? info->si_value.sival_int : 0;
}

static int each_signal_arrives_once(void)
{
    enum { COUNT = 300 };
    sigaction(SIGRTMIN, &(struct sigaction){.sa_sigaction = add_value, .sa_flags = SA_SIGINFO},
              NULL);
    for (int value = 1; value <= COUNT; value++) {
        sigqueue(getpid(), SIGRTMIN, (union sigval){value});
        SPIN(200000);
    }
    return sum == COUNT * (COUNT + 1) / 2;
}

static int a_child_stops_and_continues(void)
{
    int status;
    pid_t child = fork();
    if (child == 0) {
        SPIN_SECONDS(300);
        _exit(0);
    }
    kill(child, SIGSTOP);
    if (waitpid(child, &status, WUNTRACED) != child || !WIFSTOPPED(status))
        return 0;
    clockid_t clock;
    struct timespec before, after;
    clock_getcpuclockid(child, &clock);
    clock_gettime(clock, &before);
    SPIN_SECONDS(0.1);
    clock_gettime(clock, &after);
    if ((after.tv_sec - before.tv_sec) * 1000000000L + after.tv_nsec - before.tv_nsec > 20000000)
        return 0;
    kill(child, SIGCONT);
    if (waitpid(child, &status, WCONTINUED) != child || !WIFCONTINUED(status))
        return 0;
    kill(child, SIGUSR1);
    return waitpid(child, &status, 0) == child && WIFSIGNALED(status) &&
           WTERMSIG(status) == SIGUSR1;
}

FRAME void *outlive_main(void *unused)
{
    SPIN_SECONDS(0.2);
    exit(unused ? 3 : 42);
}

int main(void)
{
    if (!each_signal_arrives_once())
        return 1;
    if (!a_child_stops_and_continues())
        return 2;
    pthread_t last;
    pthread_create(&last, NULL, outlive_main, NULL);
    pthread_exit(NULL);
}
