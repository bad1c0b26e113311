#include "query/checkpoints.h"

#include "base/sort.h"
#include "os/parallel.h"
#include "query/charging.h"
#include "query/tally_order.h"

enum { STRETCHES = 12, SHARES = 16, LEAST_SAMPLES = 1 << 18, AHEAD = 24 };

#define NO_SAMPLE UINT32_MAX

/* Each of its tables has a row for each thread, then for each sampled stack. */
struct stretch {
    size_t first_block, end_block;
    uint64_t *sums;   /* of all samples up to its end */
    uint32_t *firsts; /* a stack's first sample from its start on, or NO_SAMPLE */
};

struct checkpoints {
    size_t counted;
    size_t width, event_width; /* a sum is a cost without stalls, and perhaps its other count */
    size_t row_count;
    uint32_t *row_of_stack; /* NULL if the sums would take too much memory */
    struct leaf *leaves;    /* by row */
    struct stretch stretches[STRETCHES];
};

/* The making of the checkpoints, or one question to them. */
struct job {
    struct charging charging;
    struct checkpoints *checkpoints;
    struct time_range range;
    uint64_t *sums;
    uint32_t *firsts;
    u32_vector openers; /* the row of the first stack of each location, in order */
    size_t share_starts[SHARES + 1];
    struct view *view;
    struct costs costs;
    _Atomic uint64_t sample_count, whole_count;
};

struct block {
    const struct profile_sample *samples;
    size_t count;
    uint32_t rows[BLOCK_SAMPLES];
};

/* The rows are found apart from their use, so that the misses in the cache overlap. */
static void block_read(struct block *block, const struct job *job, size_t index)
{
    const struct profile *profile = job->charging.view->profile;
    const uint32_t *row_of_stack = job->checkpoints->row_of_stack;
    block->samples = profile->samples.items + index * BLOCK_SAMPLES;
    block->count = MIN(BLOCK_SAMPLES, profile->samples.count - index * BLOCK_SAMPLES);
    for (size_t at = 0; at < block->count; at++) {
        sample_fetch_next(&block->samples[at]);
        block->rows[at] = row_of_stack[block->samples[at].stack];
    }
}

static inline bool is_within(const struct profile_sample *sample, struct time_range range)
{
    return (sample->time_ns >= range.from_ns) & (sample->time_ns < range.to_ns);
}

enum overlap { OUTSIDE, ACROSS, INSIDE };

static enum overlap overlap_of(const struct job *job, size_t block)
{
    struct block_census times = job->charging.view->ground->census.blocks.items[block];
    if (times.latest_ns < job->range.from_ns || times.earliest_ns >= job->range.to_ns)
        return OUTSIDE;
    return times.earliest_ns >= job->range.from_ns && times.latest_ns < job->range.to_ns ? INSIDE
                                                                                         : ACROSS;
}

static size_t blocks_inside(const struct job *job, const struct stretch *stretch)
{
    size_t count = 0;
    for (size_t block = stretch->first_block; block < stretch->end_block; block++)
        count += overlap_of(job, block) == INSIDE;
    return count;
}

/* A NULL range is all time. */
static void note_firsts(const struct block *block, size_t index, const struct time_range *range,
                        uint32_t *firsts)
{
    for (size_t at = 0; at < block->count; at++) {
        uint32_t sample = !range || is_within(&block->samples[at], *range)
                              ? (uint32_t)(index * BLOCK_SAMPLES + at)
                              : NO_SAMPLE;
        firsts[block->rows[at]] = MIN(firsts[block->rows[at]], sample);
    }
}

/* Adds the samples within the range or, if `takes_back`, subtracts the others. */
static void charge_block(const struct job *job, const struct block *block,
                         const struct time_range *range, bool takes_back, uint64_t *sums)
{
    const struct charging charging = job->charging;
    const struct profile_sample *samples = block->samples;
    size_t width = job->checkpoints->width, count = block->count;
    for (size_t at = 0; at < count; at++) {
        __builtin_prefetch(sums + block->rows[MIN(at + AHEAD, count - 1)] * width, 1);
        if (range && is_within(&samples[at], *range) == takes_back)
            continue;
        uint64_t *cost = sums + block->rows[at] * width,
                 others = charge_sample(charging, &samples[at], takes_back ? UINT64_MAX : 1, cost,
                                        sums + samples[at].thread * width);
        if (others)
            cost[width - 1] += others;
    }
}

static uint32_t *new_firsts(const struct checkpoints *checkpoints)
{
    size_t size = checkpoints->row_count * sizeof(uint32_t);
    return memset(xmalloc(size), 0xff, size);
}

static void number_stacks(struct checkpoints *checkpoints, const struct view *view)
{
    const struct profile *profile = view->profile;
    SCOPED(heap) bool *is_sampled = xcalloc(profile->stacks.count, sizeof *is_sampled);
    FOR_EACH (sample, &profile->samples)
        is_sampled[sample->stack] = true;
    size_t row = profile->threads.count;
    checkpoints->leaves = xcalloc(row + profile->stacks.count, sizeof(struct leaf));
    checkpoints->row_of_stack = xcalloc(profile->stacks.count, sizeof(uint32_t));
    for (size_t stack = 0; stack < profile->stacks.count; stack++) {
        checkpoints->leaves[row] = view->ground->leaves[stack];
        checkpoints->row_of_stack[stack] = (uint32_t)row;
        row += is_sampled[stack];
    }
    checkpoints->row_count = row;
}

static void fill_stretch(void *context, size_t index)
{
    const struct job *job = context;
    struct stretch *stretch = &job->checkpoints->stretches[index];
    stretch->sums =
        xcalloc(job->checkpoints->row_count * job->checkpoints->width, sizeof(uint64_t));
    stretch->firsts = new_firsts(job->checkpoints);
    struct block block;
    for (size_t at = stretch->first_block; at < stretch->end_block; at++) {
        block_read(&block, job, at);
        note_firsts(&block, at, NULL, stretch->firsts);
        charge_block(job, &block, NULL, false, stretch->sums);
    }
}

static void accumulate(void *context, size_t first, size_t end)
{
    const struct checkpoints *checkpoints = context;
    const struct stretch *stretches = checkpoints->stretches;
    size_t width = checkpoints->width;
    for (size_t index = 1; index < STRETCHES; index++)
        cost_add(stretches[index].sums + first * width, stretches[index - 1].sums + first * width,
                 (end - first) * width);
    for (size_t index = STRETCHES - 1; index--;)
        for (size_t row = first; row < end; row++)
            stretches[index].firsts[row] =
                MIN(stretches[index].firsts[row], stretches[index + 1].firsts[row]);
}

static void checkpoints_drop_tables(struct checkpoints *checkpoints)
{
    FOR_EACH_IN_ARRAY (stretch, checkpoints->stretches) {
        free(TAKE(stretch->sums));
        free(TAKE(stretch->firsts));
    }
    free(TAKE(checkpoints->row_of_stack));
    free(TAKE(checkpoints->leaves));
}

static void checkpoints_free(void *checkpoints)
{
    checkpoints_drop_tables(checkpoints);
    free(checkpoints);
}

static bool has_other_counts(struct charging charging)
{
    const struct profile *profile = charging.view->profile;
    return charging.plain == SIZE_MAX || profile->events.count > 1 ||
           charging.view->ground->census.sample_count != profile->samples.count;
}

static struct checkpoints *checkpoints_new(struct charging charging)
{
    const struct view *view = charging.view;
    struct checkpoints *checkpoints = xcalloc(1, sizeof *checkpoints);
    checkpoints->counted = charging.counted;
    checkpoints->event_width = view->stalls ? view->stalls : view->costs.width;
    checkpoints->width = checkpoints->event_width + has_other_counts(charging);
    for (size_t index = 0, blocks = view->ground->census.blocks.count; index < STRETCHES; index++)
        checkpoints->stretches[index] = (struct stretch){
            blocks * index / STRETCHES, .end_block = blocks * (index + 1) / STRETCHES};
    number_stacks(checkpoints, view);
    size_t size = checkpoints->row_count * checkpoints->width;
    /* They may take as much memory as the samples do. */
    if (size > view->profile->samples.count * sizeof(struct profile_sample) / sizeof(uint64_t) /
                   STRETCHES) {
        checkpoints_drop_tables(checkpoints);
        return checkpoints;
    }
    parallel_for(STRETCHES, fill_stretch, &(struct job){charging, .checkpoints = checkpoints});
    parallel_ranges(checkpoints->row_count, accumulate, checkpoints);
    return checkpoints;
}

static struct checkpoints *checkpoints_of(struct charging charging)
{
    struct keepsake *kept = &charging.view->ground->checkpoints;
    if (kept->value && ((struct checkpoints *)kept->value)->counted != charging.counted)
        checkpoints_free(TAKE(kept->value));
    if (!kept->value)
        *kept = (struct keepsake){checkpoints_new(charging), checkpoints_free};
    return kept->value;
}

/* From a stretch's start, its table serves for as long as the blocks lie within the range. */
static void find_firsts(struct job *job)
{
    const struct stretch *stretch = job->checkpoints->stretches;
    uint32_t *firsts = job->firsts = new_firsts(job->checkpoints);
    struct block block;
    for (size_t at = 0, count = stretch[STRETCHES - 1].end_block; at < count;) {
        while (stretch->end_block <= at)
            stretch++;
        if (at == stretch->first_block && overlap_of(job, at) == INSIDE) {
            while (at < count && overlap_of(job, at) == INSIDE)
                at++;
            for (size_t row = 0, rows = job->checkpoints->row_count; row < rows; row++)
                firsts[row] =
                    MIN(firsts[row], stretch->firsts[row] |
                                         -(uint32_t)(stretch->firsts[row] >= at * BLOCK_SAMPLES));
            continue;
        }
        if (overlap_of(job, at) != OUTSIDE) {
            block_read(&block, job, at);
            note_firsts(&block, at, &job->range, firsts);
        }
        at++;
    }
}

static size_t share_start(const struct job *job, size_t share)
{
    return job->checkpoints->row_count * share / SHARES;
}

/* Also finds where the other stacks of each share of the rows will be listed, after those. */
static void find_openers(struct job *job)
{
    size_t location_count = job->view->profile->locations.count, count = 0;
    SCOPED(heap) uint64_t *earliest = xreallocarray(NULL, location_count, sizeof *earliest);
    memset(earliest, 0xff, location_count * sizeof *earliest);
    const struct leaf *leaves = job->checkpoints->leaves;
    const uint32_t *firsts = job->firsts;
    for (size_t share = 0; share < SHARES; share++) {
        for (size_t row = share_start(job, share), end = share_start(job, share + 1); row < end;
             row++) {
            uint64_t *known = &earliest[leaves[row].location],
                     own = (uint64_t)firsts[row] << 32 | row;
            if (own < *known)
                *known = own;
            count += firsts[row] != NO_SAMPLE;
        }
        job->share_starts[share + 1] = count;
    }
    sort_by_leading_u64(earliest, location_count, sizeof *earliest);
    for (size_t at = 0; at < location_count && earliest[at] >> 32 != NO_SAMPLE; at++) {
        vector_push(&job->openers, (uint32_t)earliest[at]);
        for (size_t share = 0; share_start(job, share) <= (uint32_t)earliest[at]; share++)
            job->share_starts[share]++;
    }
}

/* A stretch that is mostly within the range is taken whole, and the rest of it taken back. */
static void sum_range(struct job *job)
{
    const struct stretch *stretches = job->checkpoints->stretches;
    size_t size = job->checkpoints->row_count * job->checkpoints->width;
    uint64_t *sums = job->sums = xcalloc(size, sizeof *sums);
    bool is_taken[STRETCHES + 1] = {0};
    for (size_t index = 0; index < STRETCHES; index++)
        is_taken[index] = 2 * blocks_inside(job, &stretches[index]) >
                          stretches[index].end_block - stretches[index].first_block;
    for (size_t index = 0; index < STRETCHES; index++) {
        const struct stretch *stretch = &stretches[index];
        /* A run of stretches is the sums at its end less those at its start. */
        uint64_t negation = is_taken[index] ? 0 : UINT64_MAX;
        for (size_t at = 0, end = is_taken[index] != is_taken[index + 1] ? size : 0; at < end; at++)
            sums[at] += (stretch->sums[at] ^ negation) - negation;
        for (size_t at = stretch->first_block; at < stretch->end_block; at++) {
            if (overlap_of(job, at) == (is_taken[index] ? INSIDE : OUTSIDE))
                continue;
            struct block block;
            block_read(&block, job, at);
            charge_block(job, &block, &job->range, is_taken[index], sums);
        }
    }
}

static void order_or_sum(void *job, size_t index)
{
    if (index) {
        sum_range(job);
        return;
    }
    find_firsts(job);
    find_openers(job);
}

/* Those of the rows that have samples become tallies from `id` on, and then have none. */
static void list_rows(struct job *job, size_t row, size_t end, size_t id)
{
    const struct leaf *leaves = job->checkpoints->leaves;
    const struct costs costs = job->costs;
    struct tally *tallies = job->view->tallies.items;
    uint32_t *first_rows = job->view->first_rows.items, *firsts = job->firsts;
    size_t width = job->checkpoints->width, event_width = job->checkpoints->event_width;
    uint64_t all = 0, whole = 0;
    for (const uint64_t *sums = job->sums + row * width; row < end; row++, sums += width) {
        if (firsts[row] == NO_SAMPLE)
            continue;
        struct leaf leaf = leaves[row];
        uint64_t samples = sums[COST_SAMPLES] + (width > event_width ? sums[event_width] : 0);
        for (size_t i = 0; i < costs.width; i++)
            costs_at(&costs, id)[i] = i < event_width ? sums[i] : 0;
        tallies[id] = (struct tally){leaf.stack, .location = leaf.location, leaf.frame};
        first_rows[id++] = firsts[row];
        firsts[row] = NO_SAMPLE;
        all += samples;
        whole += leaf.is_whole ? samples : 0;
    }
    job->sample_count += all;
    job->whole_count += whole;
}

static void list_share(void *context, size_t share)
{
    struct job *job = context;
    list_rows(job, share_start(job, share), share_start(job, share + 1), job->share_starts[share]);
}

static void list_tallies(struct job *job)
{
    struct view *view = job->view;
    size_t count = view->tallies.count = view->first_rows.count = job->share_starts[SHARES],
           most = count + view->profile->stall_index.sites.count;
    vector_reserve(&view->tallies, most);
    vector_reserve(&view->first_rows, count);
    vector_reserve(&job->costs.numbers, most * job->costs.width);
    job->costs.numbers.count = count * job->costs.width;
    for (size_t id = 0; id < job->openers.count; id++)
        list_rows(job, job->openers.items[id], job->openers.items[id] + 1, id);
    parallel_for(SHARES, list_share, job);
    view->sample_count = job->sample_count;
    view->whole_count = job->whole_count;
}

static bool could_pay(const struct view *view, const struct sifting *sifting)
{
    const struct selection *selection = view->selection;
    size_t samples = view->profile->samples.count;
    return view->ground->expects_many && selection->has_time_range && !selection->filters.count &&
           !selection->only_threads && samples >= LEAST_SAMPLES && samples < STALL_RANKS &&
           sifting->sample_limit > samples / STRETCHES;
}

bool checkpoints_add_up(struct view *view, const struct sifting *sifting, struct costs *costs,
                        struct costs *thread_costs)
{
    const struct profile *profile = view->profile;
    struct job job = {charging_of(view), .range = sifting->range, .view = view,
                      .costs = view_new_costs(view)};
    if (!could_pay(view, sifting))
        return false;
    const struct checkpoints *checkpoints = job.checkpoints = checkpoints_of(job.charging);
    if (!checkpoints->row_of_stack)
        return false;
    parallel_for(2, order_or_sum, &job);
    list_tallies(&job);
    *costs = job.costs;
    *thread_costs = view_new_costs(view);
    costs_row(thread_costs, profile->threads.count);
    for (size_t thread = 0; thread < profile->threads.count; thread++)
        cost_add(costs_at(thread_costs, thread), job.sums + thread * checkpoints->width,
                 checkpoints->event_width);
    vector_free(&job.openers);
    free(job.firsts);
    free(job.sums);
    return true;
}
