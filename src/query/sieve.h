/* Decides which samples pass a selection's filters, whatever their time. */
#pragma once

#include "query/ground.h"
#include "query/tasks.h"

/* Samples, or stalls, that no report tells apart. */
struct tally {
    uint32_t stack; /* its innermost node that the view shows */
    uint32_t thread, cpu;
    uint32_t location, frame; /* what is charged */
    uint32_t waker_frame;
    const char *task; /* NULL outside any */
    const struct stall_site
        *site; /* NULL for samples. A stall is charged to the code that asked for it */
};

static inline bool tally_is_wait(const struct tally *tally)
{
    return tally->site && tally->site->kind;
}

/* Filters on different keys must all hold, so a stack and a thread are each judged once, apart. */
struct sieve {
    const struct profile *profile;
    const struct selection *selection;
    const struct census *census;
    bool *takes_stack; /* NULL if it takes all */
    bool *takes_site, *takes_thread;
    bool judges_threads; /* samples must be checked against `takes_thread` */
    uint64_t *row_bits;  /* or else, if not NULL, these are the rows of the threads that it takes */
    size_t sample_limit; /* no more can pass */
    bool judges_samples; /* there is a filter on the CPU or the task */
    struct task_index tasks; /* empty unless a filter or the view needs it, as it takes a sort */
    bool *takes_span;        /* by what task_span_at gives; NULL if it takes all */
    u32_vector odd_cpus;     /* those whose verdict differs from the others' */
    bool takes_other_cpus;
    struct map *verdicts; /* one for each filter, since comparing names is slow */
};

/* The view has its ground. `sites` has a tally for each site of stalls. Once open, it is only read.
 */
void sieve_open(struct sieve *sieve, const struct view *view, const struct tally *sites,
                bool needs_tasks);
bool sieve_judge_moment(const struct sieve *sieve, uint32_t thread, uint32_t cpu, uint64_t time_ns);
void sieve_cleanup(struct sieve *sieve);

static inline bool sieve_takes(const struct sieve *sieve, const struct profile_sample *sample)
{
    return sieve->takes_thread[sample->thread] &&
           (!sieve->takes_stack || sieve->takes_stack[sample->stack]) &&
           (!sieve->judges_samples ||
            sieve_judge_moment(sieve, sample->thread, sample->cpu, sample->time_ns));
}

static inline bool sieve_takes_stall(const struct sieve *sieve, const struct stall *stall)
{
    return sieve->takes_thread[stall->thread] && sieve->takes_site[stall->site] &&
           (!sieve->judges_samples ||
            sieve_judge_moment(sieve, stall->thread, CPU_UNKNOWN, stall->start_ns));
}
