/*
 * Something to attach to. It prints a line when it is ready, and then does as its argument says:
 *   idle N     one busy thread and N that sleep, until its input ends
 *   burst N    starts N threads over a while; when its input ends each works for the same time
 *   pool N     N threads serve requests of some milliseconds, until its input ends
 *   family     has one child already; when its input ends it starts a thread and another child,
 *              which outlives it, and all four work for the same time
 *   headless   the main thread exits, and another works until the input ends
 *   phases     for each of three lines of input, works in another function and prints a line
 */
#include "spin.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define WORKER(name, seconds)                                                                      \
    FRAME void *name(void *unused)                                                                 \
    {                                                                                              \
        SPIN_SECONDS(seconds);                                                                     \
        return unused;                                                                             \
    }

WORKER(busy, 300)
WORKER(in_main, 0.15)
WORKER(in_thread, 0.15)
WORKER(in_old_child, 0.15)
WORKER(in_new_child, 0.15)
WORKER(first_phase, 0.1)
WORKER(second_phase, 0.1)
WORKER(third_phase, 0.1)

static void say(const char *line)
{
    puts(line);
    fflush(stdout);
}

static void *await_end_of_input(void *unused)
{
    for (char byte; read(STDIN_FILENO, &byte, 1) > 0;)
        continue;
    return unused;
}

static void *exit_at_end_of_input(void *unused)
{
    await_end_of_input(unused);
    exit(0);
}

FRAME void *short_job(void *unused)
{
    await_end_of_input(unused);
    FOR_SECONDS (0.005)
        SPIN(50000);
    return unused;
}

FRAME void *serve_requests(void *unused)
{
    while (usleep(100) == 0 || errno == EINTR)
        SPIN(4000000);
    return unused;
}

static pthread_t start(void *(*function)(void *))
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 256 << 10);
    pthread_t thread;
    if (pthread_create(&thread, &attributes, function, NULL) != 0)
        abort();
    return thread;
}

static void idle(int count)
{
    for (int i = 0; i < count; i++)
        start(await_end_of_input);
    start(busy);
    say("ready");
    await_end_of_input(NULL);
}

static void pool(int count)
{
    for (int i = 0; i < count; i++)
        start(serve_requests);
    say("ready");
    await_end_of_input(NULL);
}

static void burst(int count)
{
    pthread_t *threads = calloc((size_t)count, sizeof *threads);
    for (int i = 0; i < count; i++) {
        threads[i] = start(short_job);
        usleep(700);
    }
    say("ready");
    for (int i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    printf("%f\n", (double)clock() / CLOCKS_PER_SEC);
}

static void family(void)
{
    if (fork() == 0) {
        in_old_child(await_end_of_input(NULL));
        return;
    }
    say("ready");
    await_end_of_input(NULL);
    pthread_t thread = start(in_thread);
    in_main(NULL);
    pthread_join(thread, NULL);
    wait(NULL);
    if (fork() == 0)
        in_new_child(NULL);
}

static void phases(void)
{
    void *(*const functions[])(void *) = {first_phase, second_phase, third_phase};
    say("ready");
    for (int i = 0; i < 3 && getchar() != EOF; i++) {
        functions[i](NULL);
        say("done");
    }
    await_end_of_input(NULL);
}

int main(int count, char **arguments)
{
    const char *mode = count > 1 ? arguments[1] : "idle";
    int number = count > 2 ? atoi(arguments[2]) : 0;
    if (strcmp(mode, "idle") == 0) {
        idle(number);
    } else if (strcmp(mode, "pool") == 0) {
        pool(number);
    } else if (strcmp(mode, "burst") == 0) {
        burst(number);
    } else if (strcmp(mode, "family") == 0) {
        family();
    } else if (strcmp(mode, "phases") == 0) {
        phases();
    } else {
        start(busy);
        start(exit_at_end_of_input);
        say("ready");
        pthread_exit(NULL);
    }
    return 0;
}
