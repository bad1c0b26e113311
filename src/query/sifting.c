#include "query/sifting.h"

#include "os/parallel.h"

/* Fewer are done sooner than a thread is started and its results merged. */
enum { SLICE_LEAST_SAMPLES = 1 << 17, BLOCK_WORDS = BLOCK_SAMPLES / 64 };

struct time_range selection_range(const struct selection *selection)
{
    return selection->has_time_range ? (struct time_range){selection->from_ns, selection->to_ns}
                                     : (struct time_range){0, UINT64_MAX};
}

struct sifting sifting_of(const struct sieve *sieve, struct time_range range, size_t slice_limit)
{
    struct sifting sifting = {sieve, .range = range};
    FOR_EACH (block, &sieve->census->blocks)
        if (block->latest_ns >= range.from_ns && block->earliest_ns < range.to_ns)
            vector_push(&sifting.blocks, (uint32_t)(block - sieve->census->blocks.items));
    sifting.sample_limit = MIN(sifting.blocks.count * BLOCK_SAMPLES, sieve->sample_limit);
    sifting.slice_count = MAX(MIN(sifting.sample_limit / SLICE_LEAST_SAMPLES, slice_limit), 1);
    return sifting;
}

static size_t list_rows(const struct sieve *sieve, size_t block,
                        const struct profile_sample **items)
{
    const struct profile_sample *first = &sieve->profile->samples.items[block * BLOCK_SAMPLES];
    size_t count = 0;
    if (!sieve->row_bits) {
        size_t end = MIN(BLOCK_SAMPLES, sieve->profile->samples.count - block * BLOCK_SAMPLES);
        for (; count < end; count++)
            items[count] = first + count;
        return count;
    }
    for (size_t word = 0; word < BLOCK_WORDS; word++)
        for (uint64_t bits = sieve->row_bits[block * BLOCK_WORDS + word]; bits; bits &= bits - 1)
            __builtin_prefetch(items[count++] = first + 64 * word + __builtin_ctzll(bits));
    return count;
}

/* Without a branch, since whether a sample passes may be as hard to foresee as a coin. */
#define KEEP_IF(batch, sample, condition)                                                          \
    do {                                                                                           \
        size_t kept_ = 0;                                                                          \
        for (size_t at_ = 0, count_ = (batch)->count; at_ < count_; at_++) {                       \
            const struct profile_sample *(sample) = (batch)->items[kept_] = (batch)->items[at_];   \
            kept_ += (condition);                                                                  \
        }                                                                                          \
        (batch)->count = kept_;                                                                    \
    } while (0)

static void sift_block(const struct sifting *sifting, size_t block, struct sample_batch *batch)
{
    const struct sieve *sieve = sifting->sieve;
    struct block_census times = sieve->census->blocks.items[block];
    struct time_range range = sifting->range;
    batch->count = list_rows(sieve, block, batch->items);
    if (times.earliest_ns < range.from_ns || times.latest_ns >= range.to_ns)
        KEEP_IF(batch, sample, sample->time_ns >= range.from_ns && sample->time_ns < range.to_ns);
    if (sieve->judges_threads)
        KEEP_IF(batch, sample, sieve->takes_thread[sample->thread]);
    if (sieve->takes_stack)
        KEEP_IF(batch, sample, sieve->takes_stack[sample->stack]);
    if (sieve->judges_samples)
        KEEP_IF(batch, sample,
                sieve_judge_moment(sieve, sample->thread, sample->cpu, sample->time_ns));
}

struct visiting {
    const struct sifting *sifting;
    batch_visitor *visit;
    void *context;
};

static void visit_slice(void *context, size_t slice)
{
    const struct visiting *visiting = context;
    const struct sifting *sifting = visiting->sifting;
    SCOPED(heap) struct sample_batch *batch = xmalloc(sizeof *batch);
    size_t end = sifting->blocks.count * (slice + 1) / sifting->slice_count;
    for (size_t at = sifting->blocks.count * slice / sifting->slice_count; at < end; at++) {
        sift_block(sifting, sifting->blocks.items[at], batch);
        visiting->visit(visiting->context, slice, batch);
    }
}

void sifting_run(const struct sifting *sifting, batch_visitor *visit, void *context)
{
    parallel_for(sifting->slice_count, visit_slice, &(struct visiting){sifting, visit, context});
}

void sifting_cleanup(struct sifting *sifting)
{
    vector_free(&sifting->blocks);
}
