/* Annotates itself through sonde.h, in the way that its argument names. Also valid C++. */
#include "../../include/sonde.h"
#include "spin.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

FRAME static void parse(double seconds)
{
    SPIN_SECONDS(seconds);
}

FRAME static void render(double seconds)
{
    SPIN_SECONDS(seconds);
}

FRAME static void unwanted(double seconds)
{
    SPIN_SECONDS(seconds);
}

static double clock_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void *leave_a_task_open(void *name)
{
    sonde_task_begin((const char *)name);
    return NULL;
}

/* Prints bounds for the time of the task "sleep". */
static void work(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, leave_a_task_open, (void *)"ends with its thread");
    pthread_join(thread, NULL);
    sonde_task_begin("whole");
    if (fork() == 0) {
        sonde_task_end();
        sonde_task_begin("child");
        sonde_task_end();
        _exit(0);
    }
    wait(NULL);
    for (int round = 0; round < 3; round++) {
        sonde_frame_begin("screen");
        sonde_task_begin("request");
        render(0.03);
        sonde_task_begin("parse");
        parse(0.03);
        sonde_task_end();
        sonde_task_end();
        sonde_frame_end("screen");
    }
    sonde_mark("halfway");
    sonde_frame_begin("unfinished");
    double before = clock_seconds();
    sonde_task_begin("sleep");
    double begun = clock_seconds();
    usleep(30000);
    double slept = clock_seconds();
    sonde_task_end();
    printf("%.9f %.9f\n", slept - begun, clock_seconds() - before);
}

/* To be started paused. Prints the CPU time that it wants sampled. */
static void steer(void)
{
    double wanted = 0;
    for (int round = 0; round < 4; round++) {
        sonde_task_begin("unwanted");
        unwanted(0.02);
        sonde_task_end();
        sonde_resume();
        double start = thread_seconds();
        sonde_task_begin("wanted");
        parse(0.04);
        sonde_task_end();
        wanted += thread_seconds() - start;
        sonde_pause();
    }
    unwanted(0.02);
    printf("%f\n", wanted);
}

static void await_line(void)
{
    puts("ready");
    fflush(stdout);
    getchar();
}

/* Says far more than the ring holds, between two lines of input. */
static void flood(void)
{
    sonde_task_begin("whole");
    await_line();
    for (int round = 0; round < 50000; round++) {
        sonde_task_begin("outer");
        sonde_task_begin("inner");
        sonde_task_end();
        sonde_task_end();
    }
    await_line();
    sonde_task_end();
}

static void outlast(void)
{
    sonde_task_begin("before");
    await_line();
    sonde_task_end();
    sonde_pause();
    sonde_resume();
    flood();
}

static void guard(void)
{
#ifdef __cplusplus
    try {
        SONDE_TASK("thrown out of");
        SONDE_TASK("inner");
        throw 1;
    } catch (int) {
        parse(0.03);
    }
#endif
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } ways[] = {
        {"work", work}, {"steer", steer}, {"flood", flood}, {"outlast", outlast}, {"guard", guard}};
    for (size_t i = 0; i < sizeof ways / sizeof *ways; i++)
        if (strcmp(argc > 1 ? argv[1] : "work", ways[i].name) == 0)
            ways[i].run();
    return 0;
}
