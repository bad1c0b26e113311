/* Decides which samples pass a selection's filters, whatever their time. */
#pragma once

#include "profile/profile.h"
#include "query/selection.h"
#include "query/tasks.h"

/* Samples that no report tells apart. */
struct tally {
    uint32_t stack; /* its innermost node that the view shows */
    uint32_t thread, cpu;
    uint32_t location, frame; /* what is charged */
    const char *task;         /* NULL outside any */
};

/* Filters on different keys must all hold, so a stack and a thread are each judged once, apart. */
struct sieve {
    const struct profile *profile;
    const struct selection *selection;
    bool *takes_stack, *takes_thread;
    bool judges_samples; /* there is a filter on the CPU or the task */
    struct task_index tasks;
    struct map *verdicts; /* one for each filter, since comparing names is slow */
};

/* `leaves` has a tally for each stack. */
void sieve_open(struct sieve *sieve, const struct profile *profile,
                const struct selection *selection, const struct tally *leaves);
bool sieve_judge_sample(const struct sieve *sieve, const struct profile_sample *sample);
void sieve_cleanup(struct sieve *sieve);

static inline bool sieve_takes(const struct sieve *sieve, const struct profile_sample *sample)
{
    return sieve->takes_thread[sample->thread] && sieve->takes_stack[sample->stack] &&
           (!sieve->judges_samples || sieve_judge_sample(sieve, sample));
}
