#include "query/sieve.h"

#include "query/keys.h"

static bool passes(const struct sieve *sieve, const struct tally *tally, unsigned keys)
{
    enum { DIFFERS = 1, MATCHES };
    unsigned asked_keys = 0, matched_keys = 0;
    FOR_EACH (filter, &sieve->selection->filters) {
        if (!(keys >> filter->key & 1))
            continue;
        struct map *known = &sieve->verdicts[filter - sieve->selection->filters.items];
        uint64_t id = key_id(sieve->profile, tally, filter->key);
        if (!map_get(known, id))
            map_put(known, id,
                    key_matches(sieve->profile, tally, filter->key, filter->value) ? MATCHES
                                                                                   : DIFFERS);
        bool matches = map_get(known, id) == MATCHES;
        if (filter->is_negated && matches)
            return false;
        asked_keys |= (unsigned)!filter->is_negated << filter->key;
        matched_keys |= (unsigned)matches << filter->key;
    }
    return asked_keys == matched_keys;
}

void sieve_open(struct sieve *sieve, const struct profile *profile,
                const struct selection *selection, const struct tally *leaves, bool needs_tasks)
{
    *sieve = (struct sieve){profile,
                            selection,
                            xcalloc(profile->stacks.count + 1, sizeof(bool)),
                            xcalloc(profile->stall_index.sites.count + 1, sizeof(bool)),
                            xcalloc(profile->threads.count + 1, sizeof(bool)),

                            .verdicts = xcalloc(selection->filters.count + 1, sizeof(struct map))};
    FOR_EACH (filter, &selection->filters)
        sieve->judges_samples |= KEYS_OF_SAMPLES >> filter->key & 1;
    if (sieve->judges_samples || needs_tasks)
        sieve->tasks = task_index_of(profile);
    for (size_t stack = 0; stack < profile->stacks.count && profile->threads.count; stack++)
        sieve->takes_stack[stack] = passes(sieve, &leaves[stack], KEYS_OF_STACKS);
    for (size_t site = 0; site < profile->stall_index.sites.count; site++)
        sieve->takes_site[site] =
            passes(sieve, &leaves[profile->stacks.count + site], KEYS_OF_STACKS);
    for (uint32_t thread = 0; thread < profile->threads.count; thread++)
        sieve->takes_thread[thread] =
            (!selection->only_threads || selection->only_threads[thread]) &&
            passes(sieve, &(struct tally){.thread = thread}, KEYS_OF_THREADS);
}

bool sieve_judge_moment(const struct sieve *sieve, uint32_t thread, uint32_t cpu, uint64_t time_ns)
{
    return passes(sieve,
                  &(struct tally){.cpu = cpu, .task = task_at(&sieve->tasks, thread, time_ns)},
                  KEYS_OF_SAMPLES);
}

void sieve_cleanup(struct sieve *sieve)
{
    for (size_t i = 0; sieve->verdicts && i < sieve->selection->filters.count; i++)
        map_cleanup(&sieve->verdicts[i]);
    free(sieve->verdicts);
    free(sieve->takes_stack);
    free(sieve->takes_site);
    free(sieve->takes_thread);
    task_index_cleanup(&sieve->tasks);
}
