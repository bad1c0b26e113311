#include "os/parallel.h"

#include "base/text.h"
#include "os/thread.h"

#include <sched.h>
#include <stdatomic.h>

/* Beyond the first, more threads cost more in memory and start-up than they save. */
enum { USUAL_WIDTH_LIMIT = 16, WIDTH_LIMIT = 256 };

size_t parallel_width(void)
{
    const char *setting = getenv("SONDE_THREADS");
    uint64_t wanted;
    if (setting && text_to_u64(setting, &wanted) && wanted)
        return (size_t)MIN(wanted, WIDTH_LIMIT);
    cpu_set_t cpus;
    /* It fails only on a machine with more CPUs than the set holds. */
    if (sched_getaffinity(0, sizeof cpus, &cpus) != 0)
        return USUAL_WIDTH_LIMIT;
    size_t count = (size_t)CPU_COUNT(&cpus);
    return MIN(count, USUAL_WIDTH_LIMIT);
}

struct loop {
    void (*work)(void *context, size_t index);
    void *context;
    size_t count;
    atomic_size_t next;
};

static void *run_loop(void *argument)
{
    struct loop *loop = argument;
    for (size_t index; (index = loop->next++) < loop->count;)
        loop->work(loop->context, index);
    return NULL;
}

void parallel_for(size_t count, void (*work)(void *context, size_t index), void *context)
{
    struct loop loop = {work, context, count, 0};
    pthread_t threads[WIDTH_LIMIT];
    size_t width = count > 1 ? parallel_width() : 1, started = 0;
    while (started + 1 < MIN(width, count) && !thread_start(&threads[started], run_loop, &loop))
        started++;
    run_loop(&loop);
    while (started)
        pthread_join(threads[--started], NULL);
}

enum { RANGE_SIZE = 1 << 16 };

struct ranges {
    void (*work)(void *context, size_t first, size_t end);
    void *context;
    size_t count;
};

static void run_range(void *context, size_t index)
{
    const struct ranges *ranges = context;
    ranges->work(ranges->context, index * RANGE_SIZE, MIN((index + 1) * RANGE_SIZE, ranges->count));
}

void parallel_ranges(size_t count, void (*work)(void *context, size_t first, size_t end),
                     void *context)
{
    parallel_for((count + RANGE_SIZE - 1) / RANGE_SIZE, run_range,
                 &(struct ranges){work, context, count});
}

struct background {
    void (*work)(void *context);
    void *context;
    pthread_t thread;
    bool has_thread;
};

static void *run_background(void *argument)
{
    struct background *job = argument;
    job->work(job->context);
    return NULL;
}

struct background *background_start(void (*work)(void *context), void *context)
{
    struct background *job = xcalloc(1, sizeof *job);
    job->work = work;
    job->context = context;
    job->has_thread = parallel_width() > 1 && !thread_start(&job->thread, run_background, job);
    return job;
}

void background_finish(struct background *job)
{
    if (job->has_thread)
        pthread_join(job->thread, NULL);
    else
        run_background(job);
    free(job);
}
