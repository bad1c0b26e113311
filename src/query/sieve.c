#include "query/sieve.h"

#include "query/keys.h"

/* Where the chosen threads have more than a part in this many, reading all samples is quicker. */
enum { INDEX_GAIN = 8 };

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

/* The keys of a stack's sample are all those of its leaf's location. */
static void judge_stacks(struct sieve *sieve, const struct leaf *leaves)
{
    enum { UNJUDGED, REFUSED, TAKEN };
    const struct profile *profile = sieve->profile;
    SCOPED(heap) uint8_t *verdicts = xcalloc(profile->locations.count + 1, sizeof *verdicts);
    sieve->takes_stack = xcalloc(profile->stacks.count + 1, sizeof(bool));
    for (size_t stack = 0; stack < profile->stacks.count && profile->threads.count; stack++) {
        struct tally tally = {.location = leaves[stack].location, leaves[stack].frame};
        if (verdicts[tally.location] == UNJUDGED)
            verdicts[tally.location] = passes(sieve, &tally, KEYS_OF_STACKS) ? TAKEN : REFUSED;
        sieve->takes_stack[stack] = verdicts[tally.location] == TAKEN;
    }
}

static void judge_cpus(struct sieve *sieve)
{
    sieve->takes_other_cpus = true;
    FOR_EACH (filter, &sieve->selection->filters)
        sieve->takes_other_cpus &= filter->key != KEY_CPU || filter->is_negated;
    FOR_EACH (filter, &sieve->selection->filters) {
        uint64_t cpu;
        if (filter->key == KEY_CPU && text_to_u64(filter->value, &cpu) && cpu <= UINT32_MAX &&
            passes(sieve, &(struct tally){.cpu = (uint32_t)cpu}, 1 << KEY_CPU) !=
                sieve->takes_other_cpus)
            vector_push(&sieve->odd_cpus, (uint32_t)cpu);
    }
}

static void judge_tasks(struct sieve *sieve)
{
    sieve->takes_span = xcalloc(sieve->tasks.spans.count + 1, sizeof(bool));
    for (size_t span = 0; span <= sieve->tasks.spans.count; span++)
        sieve->takes_span[span] = passes(
            sieve, &(struct tally){.task = span ? sieve->tasks.spans.items[span - 1].name : NULL},
            1 << KEY_TASK);
}

static void mark_rows_of_threads(struct sieve *sieve)
{
    const struct profile *profile = sieve->profile;
    const uint32_t *starts = sieve->census->thread_starts.items,
                   *rows = sieve->census->rows_by_thread.items;
    sieve->sample_limit = 0;
    for (size_t thread = 0; thread < profile->threads.count; thread++)
        sieve->sample_limit +=
            sieve->takes_thread[thread] ? starts[thread + 1] - starts[thread] : 0;
    if (sieve->sample_limit > profile->samples.count / INDEX_GAIN)
        return;
    sieve->judges_threads = false;
    sieve->row_bits = xcalloc(sieve->census->blocks.count, BLOCK_SAMPLES / 8);
    for (size_t thread = 0; thread < profile->threads.count; thread++)
        for (uint32_t at = starts[thread]; sieve->takes_thread[thread] && at < starts[thread + 1];
             at++)
            sieve->row_bits[rows[at] / 64] |= UINT64_C(1) << rows[at] % 64;
}

void sieve_open(struct sieve *sieve, const struct view *view, const struct tally *sites,
                bool needs_tasks)
{
    const struct profile *profile = view->profile;
    const struct selection *selection = view->selection;
    *sieve =
        (struct sieve){profile,
                       selection,
                       &view->ground->census,
                       .takes_site = xcalloc(profile->stall_index.sites.count + 1, sizeof(bool)),
                       xcalloc(profile->threads.count + 1, sizeof(bool)),
                       .sample_limit = profile->samples.count,
                       .verdicts = xcalloc(selection->filters.count + 1, sizeof(struct map))};
    unsigned keys = 0;
    FOR_EACH (filter, &selection->filters)
        keys |= 1U << filter->key;
    sieve->judges_samples = keys & KEYS_OF_SAMPLES;
    if (keys & 1 << KEY_TASK || needs_tasks)
        sieve->tasks = task_index_of(profile);
    if (keys & 1 << KEY_TASK && profile->threads.count)
        judge_tasks(sieve);
    if (profile->threads.count)
        judge_cpus(sieve);
    if (keys & KEYS_OF_STACKS)
        judge_stacks(sieve, view->ground->leaves);
    for (size_t site = 0; site < profile->stall_index.sites.count; site++)
        sieve->takes_site[site] = passes(sieve, &sites[site], KEYS_OF_STACKS);
    for (uint32_t thread = 0; thread < profile->threads.count; thread++) {
        sieve->takes_thread[thread] =
            (!selection->only_threads || selection->only_threads[thread]) &&
            passes(sieve, &(struct tally){.thread = thread}, KEYS_OF_THREADS);
        sieve->judges_threads |= !sieve->takes_thread[thread];
    }
    /* The index costs two passes, which pays only where one view follows another. */
    if (sieve->judges_threads && view->ground->expects_many &&
        census_index_threads(&view->ground->census, profile))
        mark_rows_of_threads(sieve);
}

bool sieve_judge_moment(const struct sieve *sieve, uint32_t thread, uint32_t cpu, uint64_t time_ns)
{
    return u32_vector_has(&sieve->odd_cpus, cpu) != sieve->takes_other_cpus &&
           (!sieve->takes_span || sieve->takes_span[task_span_at(&sieve->tasks, thread, time_ns)]);
}

void sieve_cleanup(struct sieve *sieve)
{
    for (size_t i = 0; sieve->verdicts && i < sieve->selection->filters.count; i++)
        map_cleanup(&sieve->verdicts[i]);
    free(sieve->verdicts);
    free(sieve->takes_stack);
    free(sieve->takes_span);
    free(sieve->row_bits);
    vector_free(&sieve->odd_cpus);
    free(sieve->takes_site);
    free(sieve->takes_thread);
    task_index_cleanup(&sieve->tasks);
}
