#include "query/census.h"

#include "os/parallel.h"
#include "query/view.h"

enum { SHARE_BLOCKS = 128, SHARE_SAMPLES = SHARE_BLOCKS * BLOCK_SAMPLES };

struct counting {
    const struct view *view;
    struct block_census *blocks;
    struct census *shares;
};

static void add_event(struct event_census *sum, struct event_census more)
{
    *sum = (struct event_census){sum->samples + more.samples, sum->sum + more.sum,
                                 MAX(sum->greatest, more.greatest)};
}

static struct block_census count_block(const struct view *view, size_t first, struct census *share)
{
    const struct profile *profile = view->profile;
    const struct profile_sample *sample = &profile->samples.items[first],
                                *end = sample + MIN(BLOCK_SAMPLES, profile->samples.count - first);
    struct block_census block = {.earliest_ns = UINT64_MAX};
    uint64_t sample_count = 0;
    uint32_t cpu_limit = share->cpu_limit;
    while (sample < end) {
        /* A run of one event is added up in registers. */
        struct event_census run = {0};
        uint16_t event = sample->event;
        for (; sample < end && sample->event == event; sample++) {
            uint64_t count = profile_sample_count(profile, sample),
                     value = view_sample_value(view, sample);
            sample_count += sample->continues ? 0 : count;
            add_event(&run, (struct event_census){count, value, value});
            block.earliest_ns = MIN(block.earliest_ns, sample->time_ns);
            block.latest_ns = MAX(block.latest_ns, sample->time_ns);
            cpu_limit = MAX(cpu_limit, sample->cpu + 1); /* CPU_UNKNOWN wraps to 0 */
        }
        add_event(&share->events.items[event], run);
    }
    share->sample_count += sample_count;
    share->cpu_limit = cpu_limit;
    return block;
}

static void count_share(void *context, size_t index)
{
    const struct counting *counting = context;
    const struct profile *profile = counting->view->profile;
    struct census share = {0};
    vector_resize(&share.events, profile->events.count);
    size_t end = MIN((index + 1) * SHARE_SAMPLES, profile->samples.count);
    for (size_t first = index * SHARE_SAMPLES; first < end; first += BLOCK_SAMPLES)
        counting->blocks[first / BLOCK_SAMPLES] = count_block(counting->view, first, &share);
    counting->shares[index] = share;
}

struct census census_of(const struct view *view)
{
    const struct profile *profile = view->profile;
    struct census census = {0};
    vector_resize(&census.events, profile->events.count);
    vector_resize(&census.blocks, (profile->samples.count + BLOCK_SAMPLES - 1) / BLOCK_SAMPLES);
    size_t count = (census.blocks.count + SHARE_BLOCKS - 1) / SHARE_BLOCKS;
    SCOPED(heap) struct census *shares = xcalloc(count, sizeof *shares);
    parallel_for(count, count_share, &(struct counting){view, census.blocks.items, shares});
    for (struct census *share = shares; share < shares + count; share++) {
        census.sample_count += share->sample_count;
        census.cpu_limit = MAX(census.cpu_limit, share->cpu_limit);
        for (size_t event = 0; event < census.events.count; event++)
            add_event(&census.events.items[event], share->events.items[event]);
        census_cleanup(share);
    }
    return census;
}

bool census_index_threads(struct census *census, const struct profile *profile)
{
    if (census->thread_starts.count || profile->samples.count > UINT32_MAX)
        return census->thread_starts.count;
    vector_resize(&census->thread_starts, profile->threads.count + 1);
    vector_resize(&census->rows_by_thread, profile->samples.count);
    uint32_t *starts = census->thread_starts.items;
    FOR_EACH (sample, &profile->samples)
        starts[sample->thread]++;
    for (size_t thread = 1; thread <= profile->threads.count; thread++)
        starts[thread] += starts[thread - 1];
    for (uint32_t row = (uint32_t)profile->samples.count; row--;)
        census->rows_by_thread.items[--starts[profile->samples.items[row].thread]] = row;
    return true;
}

void census_cleanup(struct census *census)
{
    vector_free(&census->events);
    vector_free(&census->blocks);
    vector_free(&census->thread_starts);
    vector_free(&census->rows_by_thread);
}
