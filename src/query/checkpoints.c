#include "query/checkpoints.h"

#include "os/parallel.h"
#include "query/charging.h"

enum { STRETCHES = 12, LEAST_SAMPLES = 1 << 18, AHEAD = 24 };

/* The first sample of a stack. */
struct debut {
    uint32_t row; /* of the sums; until those are numbered, the stack itself */
    uint32_t thread, cpu;
};

/* Debuts, and a bit for each row that has had its own. */
struct cast {
    VECTOR(struct debut) debuts;
    uint64_t *is_met;
};

struct stretch {
    size_t first_block, end_block;
    struct cast cast;
    uint64_t *sums; /* up to its end: a row for each thread, then for each sampled stack */
};

struct checkpoints {
    size_t counted;
    size_t width, event_width; /* a row is a cost without stalls, and perhaps its other count */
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
    struct cast cast;
    uint64_t *sums;
    struct tally *tallies;
    struct costs costs;
    _Atomic uint64_t sample_count, whole_count;
};

struct block {
    const struct profile_sample *samples;
    size_t count;
};

static struct block block_at(const struct job *job, size_t index)
{
    const struct profile *profile = job->charging.view->profile;
    size_t first = index * BLOCK_SAMPLES;
    return (struct block){profile->samples.items + first,
                          MIN(BLOCK_SAMPLES, profile->samples.count - first)};
}

/* Apart from their use, so that the misses in the cache overlap. */
static void find_rows(const struct job *job, struct block block, uint32_t *rows)
{
    const uint32_t *row_of_stack = job->checkpoints->row_of_stack;
    for (size_t at = 0; at < block.count; at++) {
        sample_fetch_next(&block.samples[at]);
        rows[at] = row_of_stack ? row_of_stack[block.samples[at].stack] : block.samples[at].stack;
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

static struct cast cast_new(size_t row_count, size_t most)
{
    struct cast cast = {.is_met = xcalloc(row_count / 64 + 1, sizeof(uint64_t))};
    vector_reserve(&cast.debuts, MIN(most, row_count) + 1);
    return cast;
}

/* Without a branch, since whether a stack is new may be as hard to foresee as a coin. */
static inline void cast_meet(struct cast *cast, struct debut debut, bool counts)
{
    uint64_t *word = &cast->is_met[debut.row / 64], bit = (uint64_t)counts << debut.row % 64;
    cast->debuts.items[cast->debuts.count] = debut;
    cast->debuts.count += (bit & ~*word) != 0;
    *word |= bit;
}

/* The cast is passed by value, so that it can stay in registers. A NULL range is all time. */
static struct cast meet_block(struct cast cast, const struct job *job, size_t index,
                              const struct time_range *range)
{
    struct block block = block_at(job, index);
    uint32_t rows[BLOCK_SAMPLES];
    find_rows(job, block, rows);
    for (size_t at = 0; at < block.count; at++)
        cast_meet(&cast, (struct debut){rows[at], block.samples[at].thread, block.samples[at].cpu},
                  !range || is_within(&block.samples[at], *range));
    return cast;
}

static struct cast meet_stretch(struct cast cast, const struct stretch *stretch)
{
    const struct debut *debut = stretch->cast.debuts.items,
                       *end = debut + stretch->cast.debuts.count;
    for (; debut < end; debut++)
        cast_meet(&cast, *debut, true);
    return cast;
}

/* Adds the samples within the range or, if `takes_back`, subtracts the others. NULL is all time. */
static void charge_block(const struct job *job, size_t index, const struct time_range *range,
                         bool takes_back, uint64_t *sums)
{
    const struct charging charging = job->charging;
    size_t width = job->checkpoints->width;
    struct block block = block_at(job, index);
    const struct profile_sample *samples = block.samples;
    uint32_t rows[BLOCK_SAMPLES];
    find_rows(job, block, rows);
    for (size_t at = 0; at < block.count; at++) {
        __builtin_prefetch(sums + rows[MIN(at + AHEAD, block.count - 1)] * width, 1);
        if (range && is_within(&samples[at], *range) == takes_back)
            continue;
        uint64_t *cost = sums + rows[at] * width,
                 others = charge_sample(charging, &samples[at], takes_back ? UINT64_MAX : 1, cost,
                                        sums + samples[at].thread * width);
        if (others)
            cost[width - 1] += others;
    }
}

static void find_debuts(void *context, size_t index)
{
    const struct job *job = context;
    const struct profile *profile = job->charging.view->profile;
    struct stretch *stretch = &job->checkpoints->stretches[index];
    struct cast cast = cast_new(profile->stacks.count,
                                (stretch->end_block - stretch->first_block) * BLOCK_SAMPLES);
    for (size_t block = stretch->first_block; block < stretch->end_block; block++)
        cast = meet_block(cast, job, block, NULL);
    stretch->cast = cast;
}

static void number_stacks(struct checkpoints *checkpoints, const struct view *view)
{
    const struct profile *profile = view->profile;
    checkpoints->leaves =
        xreallocarray(NULL, profile->threads.count + profile->stacks.count, sizeof(struct leaf));
    checkpoints->row_of_stack = xcalloc(profile->stacks.count, sizeof(uint32_t));
    checkpoints->row_count = profile->threads.count;
    for (size_t word = 0; word <= profile->stacks.count / 64; word++) {
        uint64_t bits = 0;
        FOR_EACH_IN_ARRAY (stretch, checkpoints->stretches)
            bits |= stretch->cast.is_met[word];
        for (; bits; bits &= bits - 1) {
            size_t stack = 64 * word + (size_t)__builtin_ctzll(bits);
            checkpoints->leaves[checkpoints->row_count] = view->ground->leaves[stack];
            checkpoints->row_of_stack[stack] = (uint32_t)checkpoints->row_count++;
        }
    }
    FOR_EACH_IN_ARRAY (stretch, checkpoints->stretches)
        free(TAKE(stretch->cast.is_met));
}

static void sum_stretch(void *context, size_t index)
{
    const struct job *job = context;
    struct stretch *stretch = &job->checkpoints->stretches[index];
    stretch->sums =
        xcalloc(job->checkpoints->row_count * job->checkpoints->width, sizeof(uint64_t));
    for (size_t block = stretch->first_block; block < stretch->end_block; block++)
        charge_block(job, block, NULL, false, stretch->sums);
    FOR_EACH (debut, &stretch->cast.debuts)
        debut->row = job->checkpoints->row_of_stack[debut->row];
}

static void accumulate(void *context, size_t first, size_t end)
{
    struct stretch *stretches = context;
    for (size_t index = 1; index < STRETCHES; index++)
        cost_add(stretches[index].sums + first, stretches[index - 1].sums + first, end - first);
}

static void checkpoints_drop_tables(struct checkpoints *checkpoints)
{
    FOR_EACH_IN_ARRAY (stretch, checkpoints->stretches) {
        vector_free(&stretch->cast.debuts);
        free(TAKE(stretch->sums));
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
    struct job job = {charging, .checkpoints = checkpoints};
    parallel_for(STRETCHES, find_debuts, &job);
    number_stacks(checkpoints, view);
    size_t size = checkpoints->row_count * checkpoints->width;
    /* They may take as much memory as the samples do. */
    if (size > view->profile->samples.count * sizeof(struct profile_sample) / sizeof(uint64_t) /
                   STRETCHES) {
        checkpoints_drop_tables(checkpoints);
        return checkpoints;
    }
    parallel_for(STRETCHES, sum_stretch, &job);
    parallel_ranges(size, accumulate, checkpoints->stretches);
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

static void order_stacks(struct job *job)
{
    struct cast cast = cast_new(job->checkpoints->row_count, SIZE_MAX);
    FOR_EACH_IN_ARRAY (stretch, job->checkpoints->stretches) {
        bool is_whole = blocks_inside(job, stretch) == stretch->end_block - stretch->first_block;
        if (is_whole)
            cast = meet_stretch(cast, stretch);
        for (size_t block = stretch->first_block; !is_whole && block < stretch->end_block; block++)
            if (overlap_of(job, block) != OUTSIDE)
                cast = meet_block(cast, job, block, &job->range);
    }
    free(TAKE(cast.is_met));
    job->cast = cast;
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
        for (size_t block = stretch->first_block; block < stretch->end_block; block++)
            if (overlap_of(job, block) != (is_taken[index] ? INSIDE : OUTSIDE))
                charge_block(job, block, &job->range, is_taken[index], sums);
    }
}

static void order_or_sum(void *job, size_t index)
{
    (index ? sum_range : order_stacks)(job);
}

static void list_tallies(void *context, size_t first, size_t end)
{
    struct job *job = context;
    const struct debut *debuts = job->cast.debuts.items;
    const struct leaf *leaves = job->checkpoints->leaves;
    const struct costs costs = job->costs;
    size_t width = job->checkpoints->width, event_width = job->checkpoints->event_width;
    uint64_t all = 0, whole = 0;
    for (size_t id = first; id < end; id++) {
        size_t later = debuts[MIN(id + AHEAD, end - 1)].row;
        __builtin_prefetch(job->sums + later * width);
        __builtin_prefetch(&leaves[later]);
        struct debut debut = debuts[id];
        struct leaf leaf = leaves[debut.row];
        const uint64_t *sums = job->sums + debut.row * width;
        uint64_t samples = sums[COST_SAMPLES] + (width > event_width ? sums[event_width] : 0);
        for (size_t i = 0; i < costs.width; i++)
            costs_at(&costs, id)[i] = i < event_width ? sums[i] : 0;
        job->tallies[id] =
            (struct tally){leaf.stack, debut.thread, debut.cpu, leaf.location, .frame = leaf.frame};
        all += samples;
        whole += leaf.is_whole ? samples : 0;
    }
    job->sample_count += all;
    job->whole_count += whole;
}

static bool could_pay(const struct view *view, const struct sifting *sifting)
{
    const struct selection *selection = view->selection;
    size_t samples = view->profile->samples.count;
    return view->ground->expects_many && selection->has_time_range && !selection->filters.count &&
           !selection->only_threads && samples >= LEAST_SAMPLES && samples < UINT32_MAX / 2 &&
           sifting->sample_limit > samples / STRETCHES;
}

bool checkpoints_add_up(struct view *view, const struct sifting *sifting, struct costs *costs,
                        struct costs *thread_costs)
{
    const struct profile *profile = view->profile;
    struct job job = {charging_of(view), .range = sifting->range, .costs = view_new_costs(view)};
    if (!could_pay(view, sifting))
        return false;
    const struct checkpoints *checkpoints = job.checkpoints = checkpoints_of(job.charging);
    if (!checkpoints->row_of_stack)
        return false;
    parallel_for(2, order_or_sum, &job);
    size_t count = view->tallies.count = job.cast.debuts.count,
           most = count + profile->stall_index.sites.count;
    vector_reserve(&view->tallies, most);
    vector_reserve(&job.costs.numbers, most * job.costs.width);
    job.costs.numbers.count = count * job.costs.width;
    job.tallies = view->tallies.items;
    parallel_ranges(count, list_tallies, &job);
    view->sample_count = job.sample_count;
    view->whole_count = job.whole_count;
    *costs = job.costs;
    *thread_costs = view_new_costs(view);
    costs_row(thread_costs, profile->threads.count);
    for (size_t thread = 0; thread < profile->threads.count; thread++)
        cost_add(costs_at(thread_costs, thread), job.sums + thread * checkpoints->width,
                 checkpoints->event_width);
    vector_free(&job.cast.debuts);
    free(job.sums);
    return true;
}
