/* Hands out the samples that pass a sieve within a time range, in batches, on several cores. */
#pragma once

#include "query/sieve.h"

struct sample_batch {
    size_t count;
    const struct profile_sample *items[BLOCK_SAMPLES];
};

/* For a visitor's slowest loop, so that the next batch arrives while the core is busy anyway. */
static inline void sample_fetch_next(const struct profile_sample *sample)
{
    __builtin_prefetch((const void *)((uintptr_t)sample + BLOCK_SAMPLES * sizeof *sample), 0, 2);
}

/* A slice is a stretch of the samples. Its batches come in order, and on one thread. */
struct sifting {
    const struct sieve *sieve;
    struct time_range range;
    u32_vector blocks;
    size_t sample_limit; /* no more can pass */
    size_t slice_count;  /* at least 1; it depends on nothing but the arguments */
};

typedef void batch_visitor(void *context, size_t slice, const struct sample_batch *batch);

struct sifting sifting_of(const struct sieve *sieve, struct time_range range, size_t slice_limit);
void sifting_run(const struct sifting *sifting, batch_visitor *visit, void *context);
void sifting_cleanup(struct sifting *sifting);
/* All time, if it has no range. */
struct time_range selection_range(const struct selection *selection);
