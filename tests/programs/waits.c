/*
 * waits SCENE...: blocks in known ways, and prints "FUNCTION SECONDS" for each wait, as it measured
 * it. The scenes are named at the end of the file.
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define KEPT __attribute__((noinline))

pthread_mutex_t table_lock = PTHREAD_MUTEX_INITIALIZER;
pthread_rwlock_t index_lock = PTHREAD_RWLOCK_INITIALIZER;
pthread_cond_t work_arrived = PTHREAD_COND_INITIALIZER;
pthread_barrier_t start_line;
sem_t free_slots;
struct {
    char jobs[64];
    pthread_mutex_t lock;
} pool = {{1}, PTHREAD_MUTEX_INITIALIZER};

extern pthread_mutex_t *lock_of_library(void) __attribute__((weak));

static int ping[2], pong[2];
static volatile int is_done;

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

#define TIMED(name, action)                                                                        \
    KEPT void *name(void *unused)                                                                  \
    {                                                                                              \
        double began = now();                                                                      \
        action;                                                                                    \
        printf("%s %f\n", #name, now() - began);                                                   \
        return unused;                                                                             \
    }

static pthread_t start(void *(*function)(void *))
{
    pthread_t thread;
    pthread_create(&thread, NULL, function, NULL);
    return thread;
}

TIMED(update_table, pthread_mutex_lock(&table_lock); pthread_mutex_unlock(&table_lock))
TIMED(take_nap, usleep(200000))
TIMED(take_job, pthread_mutex_lock(&pool.lock))
TIMED(use_library, pthread_mutex_lock(lock_of_library()))
TIMED(read_index, pthread_rwlock_rdlock(&index_lock))
TIMED(take_slot, sem_wait(&free_slots))
TIMED(line_up, pthread_barrier_wait(&start_line))
TIMED(read_request, char byte; is_done = read(ping[0], &byte, 1) > 0)
TIMED(poll_request, poll(&(struct pollfd){ping[0], POLLIN, 0}, 1, -1))
TIMED(await_thread, pthread_join(start(take_nap), NULL))
TIMED(await_child, if (!fork()) _exit(usleep(200000)); wait(NULL))
TIMED(await_work, pthread_mutex_lock(&table_lock); pthread_cond_wait(&work_arrived, &table_lock))

KEPT void release_table(void)
{
    pthread_mutex_unlock(&table_lock);
    __asm__ volatile("");
}

KEPT void lock_and_sleep(void)
{
    pthread_mutex_lock(&table_lock);
    pthread_t thread = start(update_table);
    usleep(300000);
    release_table();
    pthread_join(thread, NULL);
    take_nap(NULL);
    __asm__ volatile("");
}

KEPT void every_kind(void)
{
    void *(*const waiters[])(void *) = {take_job,     read_index,   take_slot,   line_up,
                                        read_request, poll_request, await_child, await_work};
    enum { COUNT = sizeof waiters / sizeof *waiters };
    pthread_t threads[COUNT];
    pthread_mutex_lock(&pool.lock);
    pthread_rwlock_wrlock(&index_lock);
    pthread_barrier_init(&start_line, NULL, 2);
    sem_init(&free_slots, 0, 0);
    for (int i = 0; i < COUNT; i++)
        threads[i] = start(waiters[i]);
    await_thread(NULL);
    pthread_mutex_unlock(&pool.lock);
    pthread_rwlock_unlock(&index_lock);
    sem_post(&free_slots);
    pthread_barrier_wait(&start_line);
    is_done = write(ping[1], "ab", 2) > 0;
    do
        pthread_cond_signal(&work_arrived);
    while (usleep(1000), pthread_tryjoin_np(threads[COUNT - 1], NULL));
    for (int i = 0; i < COUNT - 1; i++)
        pthread_join(threads[i], NULL);
}

KEPT void library(void)
{
    pthread_mutex_lock(lock_of_library());
    pthread_t thread = start(use_library);
    take_nap(NULL);
    pthread_mutex_unlock(lock_of_library());
    pthread_join(thread, NULL);
}

static void print_pid(void)
{
    printf("%d\n", (int)getpid());
    fflush(stdout);
}

/* Until it is ended. */
KEPT void deadlock(void)
{
    pthread_mutex_lock(&table_lock);
    pthread_t thread = start(update_table);
    usleep(50000);
    print_pid();
    pthread_join(thread, NULL);
    is_done = 1;
}

KEPT void *return_ball(void *unused)
{
    char ball;
    while (read(ping[0], &ball, 1) > 0 && write(pong[1], &ball, 1) > 0)
        continue;
    return unused;
}

KEPT void *serve_ball(void *unused)
{
    pthread_setname_np(pthread_self(), "server");
    long rounds = 0;
    for (char ball = 0; !is_done; rounds++)
        if (write(ping[1], &ball, 1) < 0 || read(pong[0], &ball, 1) < 0)
            break;
    close(ping[1]);
    struct rusage usage;
    getrusage(RUSAGE_THREAD, &usage);
    printf("rounds %ld\nblocked %ld\n", rounds, usage.ru_nvcsw);
    return unused;
}

/* Two threads on one CPU switch as fast as they can meanwhile. */
static void play_during(void (*scene)(void))
{
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    sched_setaffinity(0, sizeof one, &one);
    pthread_t server = start(serve_ball), returner = start(return_ball);
    usleep(100000);
    scene();
    is_done = 1;
    pthread_join(server, NULL);
    pthread_join(returner, NULL);
}

static void ping_pong(void)
{
    play_during(lock_and_sleep);
}

/* For each byte of input, it waits for it and then works for 0.1 s. */
KEPT void serve_input(void)
{
    print_pid();
    for (char byte; read(0, &byte, 1) > 0; print_pid())
        for (double began = now(); now() < began + 0.1;)
            continue;
}

static void noisy_service(void)
{
    play_during(serve_input);
}

/* The other scenes may take too little CPU time for a single sample. */
KEPT void work(void)
{
    for (clock_t began = clock(); clock() < began + CLOCKS_PER_SEC / 20;)
        continue;
}

int main(int count, char **arguments)
{
    static const struct {
        const char *name;
        void (*play)(void);
    } scenes[] = {{"lock-and-sleep", lock_and_sleep},
                  {"every-kind", every_kind},
                  {"deadlock", deadlock},
                  {"library", library},
                  {"noisy-service", noisy_service},
                  {"ping-pong", ping_pong},
                  {"work", work}};
    if (pipe(ping) || pipe(pong))
        return 1;
    for (int i = 1; i < count; i++)
        for (size_t j = 0; j < sizeof scenes / sizeof *scenes; j++)
            if (!strcmp(arguments[i], scenes[j].name))
                scenes[j].play();
    return 0;
}
