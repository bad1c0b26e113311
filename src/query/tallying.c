#include "query/tallying.h"

#include "os/parallel.h"
#include "query/charging.h"
#include "query/checkpoints.h"

/* Each slice has tables of its own, so more of them would cost more to merge than they save. */
enum { SLICE_LIMIT = 4, DENSE_LIMIT = 1 << 24, PREFETCH_DISTANCE = 24 };

/* What a sample or a stall is tallied by. */
struct occasion {
    uint32_t leaf; /* a stack, or after those a site of stalls */
    uint32_t thread, cpu, task;
};

/* The tallies of a stretch of the samples. */
struct slice {
    VECTOR(struct occasion) occasions; /* the first of each tally */
    struct costs costs, thread_costs;
    u64_vector other_counts; /* how a tally's sample count differs from its cost's; may be short */
    uint32_t *by_place;      /* a tally plus one */
    struct hash_index by_hash;
} __attribute__((aligned(64)));

struct tallying {
    const struct view *view;
    enum view_detail detail;
    u32_vector code_of_leaf; /* empty if each leaf is told apart */
    u32_vector task_of_span; /* by index plus one */
    VECTOR(const char *) tasks;
    /* If there are few enough keys, each has a place in an array. Else they are hashed. */
    size_t place_count;
    struct occasion strides;
    struct slice slices[SLICE_LIMIT];
};

/* Gives equal numbers, from 0 on, to equal keys. */
static uint32_t number_for(struct map *numbers, uint64_t key)
{
    if (!map_get(numbers, key))
        map_put(numbers, key, numbers->count + 1);
    return (uint32_t)map_get(numbers, key) - 1;
}

/* Returns how many codes there are. A function's module and file count, for the warnings' sake. */
static size_t number_functions(struct tallying *tallying)
{
    const struct profile *profile = tallying->view->profile;
    SCOPED(map) struct map sources = {0}, codes = {0};
    SCOPED(heap) uint32_t *by_location = xcalloc(profile->locations.count + 1, sizeof *by_location);
    for (size_t stack = 0; stack < profile->stacks.count; stack++) {
        const struct leaf *leaf = &tallying->view->ground->leaves[stack];
        if (!by_location[leaf->location]) {
            const struct profile_frame *frame = &profile->frames.items[leaf->frame];
            uint64_t source = number_for(&sources, (uint64_t)frame->function << 32 | frame->file);
            by_location[leaf->location] =
                1 +
                number_for(&codes, source << 32 | profile->locations.items[leaf->location].module);
        }
        vector_push(&tallying->code_of_leaf, by_location[leaf->location] - 1);
    }
    return codes.count;
}

static size_t number_code(struct tallying *tallying)
{
    const struct profile *profile = tallying->view->profile;
    const struct leaf *leaves = tallying->view->ground->leaves;
    enum view_detail detail = tallying->detail;
    size_t count = detail & MERGES_CALLERS ? profile->locations.count : profile->stacks.count;
    if (detail & MERGES_CODE)
        return 1;
    if (detail == BY_STACK)
        return count + profile->stall_index.sites.count;
    if (detail & MERGES_LINES)
        count = number_functions(tallying);
    else
        for (size_t stack = 0; stack < profile->stacks.count; stack++)
            vector_push(&tallying->code_of_leaf,
                        detail & MERGES_CALLERS ? leaves[stack].location : leaves[stack].stack);
    for (size_t site = 0; site < profile->stall_index.sites.count; site++)
        vector_push(&tallying->code_of_leaf, (uint32_t)count++);
    return count;
}

static void number_tasks(struct tallying *tallying)
{
    SCOPED(map) struct map numbers = {0};
    vector_push(&tallying->tasks, NULL);
    vector_push(&tallying->task_of_span, number_for(&numbers, 0));
    if (!(tallying->detail & TELLS_TASKS))
        return;
    FOR_EACH (span, &tallying->view->sieve.tasks.spans) {
        vector_push(&tallying->task_of_span, number_for(&numbers, (uintptr_t)span->name));
        if (numbers.count > tallying->tasks.count)
            vector_push(&tallying->tasks, span->name);
    }
}

/* 0 for what is not told apart. */
static uint32_t take_stride(uint64_t *place_count, uint64_t values)
{
    uint64_t stride = values > 1 ? *place_count : 0;
    *place_count = MIN(*place_count * MAX(values, 1), UINT32_MAX);
    return (uint32_t)stride;
}

static void lay_out_places(struct tallying *tallying)
{
    const struct view *view = tallying->view;
    enum view_detail detail = tallying->detail;
    uint64_t count = 1, cpus = (uint64_t)view->ground->census.cpu_limit + 1;
    number_tasks(tallying);
    tallying->strides.leaf = take_stride(&count, number_code(tallying));
    tallying->strides.thread =
        take_stride(&count, detail & TELLS_THREADS ? view->profile->threads.count : 1);
    tallying->strides.cpu = take_stride(&count, detail & TELLS_CPUS ? cpus : 1);
    tallying->strides.task = take_stride(&count, tallying->tasks.count);
    size_t rows = view->profile->samples.count + view->profile->stall_index.stalls.count;
    tallying->place_count = detail == BY_STACK || count <= MIN(DENSE_LIMIT, 16 * rows) ? count : 0;
}

static inline struct occasion occasion_of(const struct tallying *tallying, uint32_t leaf,
                                          uint32_t thread, uint32_t cpu, uint64_t time_ns)
{
    size_t span =
        tallying->strides.task ? task_span_at(&tallying->view->sieve.tasks, thread, time_ns) : 0;
    return (struct occasion){leaf, thread, cpu, span ? tallying->task_of_span.items[span] : 0};
}

/* Equal for the occasions of one tally. CPU_UNKNOWN becomes 0. */
static inline struct occasion key_of(const struct tallying *tallying, struct occasion occasion)
{
    const uint32_t *codes = tallying->code_of_leaf.items;
    struct occasion strides = tallying->strides;
    return (struct occasion){!strides.leaf ? 0
                             : codes       ? codes[occasion.leaf]
                                           : occasion.leaf,
                             strides.thread ? occasion.thread : 0,
                             strides.cpu ? occasion.cpu + 1 : 0, occasion.task};
}

/* Its place if keys have places, and else its hash. */
static inline uint32_t spot_of(const struct tallying *tallying, struct occasion occasion)
{
    if (tallying->detail == BY_STACK)
        return occasion.leaf;
    struct occasion key = key_of(tallying, occasion), strides = tallying->strides;
    return tallying->place_count ? key.leaf * strides.leaf + key.thread * strides.thread +
                                       key.cpu * strides.cpu + key.task * strides.task
                                 : (uint32_t)hash_pair((uint64_t)key.leaf << 32 | key.thread,
                                                       (uint64_t)key.cpu << 32 | key.task);
}

static uint32_t find_by_hash(const struct tallying *tallying, struct slice *slice,
                             struct occasion occasion, uint32_t hash)
{
    struct occasion key = key_of(tallying, occasion);
    FOR_EACH_MATCH (match, &slice->by_hash, hash) {
        struct occasion other = key_of(tallying, slice->occasions.items[match.id]);
        if (memcmp(&key, &other, sizeof key) == 0)
            return match.id;
    }
    hash_index_add(&slice->by_hash, hash, slice->occasions.count);
    vector_push(&slice->occasions, occasion);
    return (uint32_t)slice->occasions.count - 1;
}

/*
 * Finds or makes the tallies of up to BLOCK_SAMPLES occasions. A miss in the cache costs more than
 * all else, so each step is taken for the whole batch, without branches, and misses overlap.
 */
static void find_tallies(const struct tallying *tallying, struct slice *slice,
                         const struct occasion *occasions, size_t count, uint32_t *found)
{
    for (size_t at = 0; at < count; at++)
        found[at] = spot_of(tallying, occasions[at]);
    vector_reserve(&slice->occasions, slice->occasions.count + count);
    if (tallying->place_count) {
        uint32_t *places = slice->by_place, known = (uint32_t)slice->occasions.count;
        struct occasion *firsts = slice->occasions.items;
        for (size_t at = 0; at < count; at++)
            __builtin_prefetch(&places[found[at]], 1, 2);
        for (size_t at = 0; at < count; at++) {
            uint32_t old = places[found[at]], is_new = !old;
            firsts[known] = occasions[at];
            known += is_new;
            uint32_t tally = old | (known & -is_new);
            places[found[at]] = tally;
            found[at] = tally - 1;
        }
        slice->occasions.count = known;
    }
    for (size_t at = 0; !tallying->place_count && at < count; at++) {
        const struct hash_index *index = &slice->by_hash;
        if (index->slots && at + PREFETCH_DISTANCE < count)
            __builtin_prefetch(&index->slots[found[at + PREFETCH_DISTANCE] & index->mask]);
        found[at] = find_by_hash(tallying, slice, occasions[at], found[at]);
    }
    vector_resize(&slice->costs.numbers, slice->occasions.count * slice->costs.width);
    for (size_t at = 0; at < count; at++)
        __builtin_prefetch(costs_at(&slice->costs, found[at]), 1, 2);
    if (slice->other_counts.count)
        vector_resize(&slice->other_counts, slice->occasions.count);
    for (size_t at = 0; slice->other_counts.count && at < count; at++)
        __builtin_prefetch(&slice->other_counts.items[found[at]], 1, 2);
}

static inline void add_other_count(struct slice *slice, size_t tally, uint64_t count)
{
    if (!count)
        return;
    if (tally >= slice->other_counts.count)
        vector_resize(&slice->other_counts, slice->occasions.count);
    slice->other_counts.items[tally] += count;
}

/* The hottest code of every query. */
static void add_batch(void *context, size_t index, const struct sample_batch *batch)
{
    struct tallying *tallying = context;
    struct slice *slice = &tallying->slices[index];
    struct occasion occasions[BLOCK_SAMPLES];
    uint32_t found[BLOCK_SAMPLES];
    size_t count = batch->count, width = slice->costs.width;
    const struct charging charging = charging_of(tallying->view);
    if (!count)
        return;
    for (size_t at = 0; at < count; at++) {
        const struct profile_sample *sample = batch->items[at];
        occasions[at] =
            occasion_of(tallying, sample->stack, sample->thread, sample->cpu, sample->time_ns);
    }
    find_tallies(tallying, slice, occasions, count, found);
    uint64_t *costs = slice->costs.numbers.items, *threads = slice->thread_costs.numbers.items;
    for (size_t at = 0; at < count; at++) {
        const struct profile_sample *sample = batch->items[at];
        sample_fetch_next(sample);
        add_other_count(slice, found[at],
                        charge_sample(charging, sample, 1, costs + found[at] * width,
                                      threads + sample->thread * width));
    }
}

static void slice_cleanup(struct slice *slice)
{
    vector_free(&slice->occasions);
    costs_cleanup(&slice->costs);
    costs_cleanup(&slice->thread_costs);
    vector_free(&slice->other_counts);
    free(slice->by_place);
    hash_index_cleanup(&slice->by_hash);
}

static void merge_into_first(struct tallying *tallying, struct slice *later)
{
    struct slice *slice = tallying->slices;
    uint32_t found[BLOCK_SAMPLES];
    for (size_t first = 0; first < later->occasions.count; first += BLOCK_SAMPLES) {
        size_t count = MIN(BLOCK_SAMPLES, later->occasions.count - first);
        find_tallies(tallying, slice, later->occasions.items + first, count, found);
        for (size_t at = 0; at < count; at++) {
            costs_add(&slice->costs, found[at], costs_row(&later->costs, first + at));
            if (first + at < later->other_counts.count)
                add_other_count(slice, found[at], later->other_counts.items[first + at]);
        }
    }
    for (size_t thread = 0; thread < tallying->view->profile->threads.count; thread++)
        costs_add(&slice->thread_costs, thread, costs_row(&later->thread_costs, thread));
}

static bool adopt_checkpoints(struct tallying *tallying, struct view *view,
                              const struct sifting *sifting)
{
    struct slice *slice = tallying->slices;
    if (tallying->detail != BY_STACK ||
        !checkpoints_add_up(view, sifting, &slice->costs, &slice->thread_costs))
        return false;
    /* Stalls are still to be placed, after the samples. */
    if (view->profile->stall_index.stalls.count) {
        slice->by_place = xcalloc(tallying->place_count, sizeof *slice->by_place);
        vector_resize(&slice->occasions, view->tallies.count);
    }
    return true;
}

static void add_up_samples(struct tallying *tallying, const struct sifting *sifting)
{
    const struct view *view = tallying->view;
    for (struct slice *slice = tallying->slices; slice < tallying->slices + sifting->slice_count;
         slice++) {
        slice->costs = slice->thread_costs = view_new_costs(view);
        costs_row(&slice->thread_costs, view->profile->threads.count);
        slice->by_place = xcalloc(tallying->place_count, sizeof *slice->by_place);
        size_t most = MIN(tallying->place_count, sifting->sample_limit);
        vector_reserve(&slice->occasions, most + BLOCK_SAMPLES);
        vector_reserve(&slice->costs.numbers, most * slice->costs.width);
    }
    sifting_run(sifting, add_batch, tallying);
    for (size_t later = 1; later < sifting->slice_count; later++) {
        merge_into_first(tallying, &tallying->slices[later]);
        slice_cleanup(&tallying->slices[later]);
    }
}

/* A wait that the time range cuts still counts as one. */
static void add_stall(const struct view *view, const struct stall *stall, double share,
                      uint64_t *cost)
{
    uint64_t count = MAX(part_of(stall->count, share), 1);
    bool is_wait = view->profile->stall_index.sites.items[stall->site].kind;
    size_t weight = view->weight - view->stalls;
    bool is_counted = weight == WALL_TIME || (is_wait ? weight == WAIT_TIME || weight == WAIT_COUNT
                                                      : weight == PREEMPTED_TIME);
    cost[COST_SAMPLES] += is_counted ? count : 0;
    cost[view->stalls + WAIT_COUNT] += is_wait ? count : 0;
    cost[view->stalls + (is_wait ? WAIT_TIME : PREEMPTED_TIME)] += part_of(stall->time_ns, share);
}

static void add_up_stalls(struct tallying *tallying)
{
    const struct view *view = tallying->view;
    struct slice *slice = tallying->slices;
    struct time_range range = selection_range(view->selection);
    FOR_EACH (stall, &view->profile->stall_index.stalls) {
        double share = stall_share_within(stall, range.from_ns, range.to_ns);
        if (share == 0 || !sieve_takes_stall(&view->sieve, stall))
            continue;
        struct occasion occasion =
            occasion_of(tallying, (uint32_t)view->profile->stacks.count + stall->site,
                        stall->thread, CPU_UNKNOWN, stall->start_ns);
        uint32_t tally;
        find_tallies(tallying, slice, &occasion, 1, &tally);
        add_stall(view, stall, share, costs_row(&slice->costs, tally));
        add_stall(view, stall, share, costs_row(&slice->thread_costs, stall->thread));
    }
}

static void add_wall_time(const struct view *view, struct costs *costs)
{
    for (size_t row = 0; view->stalls && row < costs->numbers.count / costs->width; row++) {
        uint64_t *cost = costs_row(costs, row), *stalls = cost + view->stalls;
        stalls[WALL_TIME] =
            (view->time ? cost[view->time] : 0) + stalls[WAIT_TIME] + stalls[PREEMPTED_TIME];
    }
}

struct listing {
    const struct view *view;
    const struct slice *slice;
    _Atomic uint64_t all, whole;
};

static void list_tallies(void *context, size_t first, size_t end)
{
    struct listing *listing = context;
    const struct slice slice = *listing->slice;
    const struct leaf *leaves = listing->view->ground->leaves;
    const struct occasion *occasions = slice.occasions.items;
    struct tally *tallies = listing->view->tallies.items;
    uint64_t all = 0, whole = 0;
    for (size_t id = first; id < end; id++) {
        __builtin_prefetch(&leaves[occasions[MIN(id + PREFETCH_DISTANCE, end - 1)].leaf]);
        struct leaf leaf = leaves[occasions[id].leaf];
        uint64_t samples = costs_at(&slice.costs, id)[COST_SAMPLES] +
                           (id < slice.other_counts.count ? slice.other_counts.items[id] : 0);
        tallies[id] = (struct tally){leaf.stack, occasions[id].thread, occasions[id].cpu,
                                     leaf.location, .frame = leaf.frame};
        all += samples;
        whole += leaf.is_whole ? samples : 0;
    }
    listing->all += all;
    listing->whole += whole;
}

/* Before the stalls are added, while a cost counts nothing but samples. */
static void count_samples(struct view *view, const struct slice *slice)
{
    struct listing listing = {view, .slice = slice};
    view->tallies.count = slice->occasions.count;
    vector_reserve(&view->tallies, view->tallies.count + view->profile->stall_index.sites.count);
    parallel_ranges(view->tallies.count, list_tallies, &listing);
    view->sample_count = listing.all;
    view->whole_count = listing.whole;
}

/* Under a weight of stalls alone, a cost counts no samples. */
static void forget_counts(struct costs *costs)
{
    for (size_t row = 0; row < costs->numbers.count / costs->width; row++)
        costs_at(costs, row)[COST_SAMPLES] = 0;
}

void view_add_up(struct view *view, enum view_detail detail, const struct tally *sites)
{
    struct tallying tallying = {view, .detail = detail};
    struct slice *slice = tallying.slices;
    lay_out_places(&tallying);
    SCOPED(sifting)
    struct sifting sifting = sifting_of(&view->sieve, selection_range(view->selection),
                                        MIN(parallel_width(), SLICE_LIMIT));
    if (!adopt_checkpoints(&tallying, view, &sifting)) {
        add_up_samples(&tallying, &sifting);
        count_samples(view, slice);
    }
    if (view_is_stall_event(view, view->weight) && view->weight != view->stalls + WALL_TIME) {
        forget_counts(&slice->costs);
        forget_counts(&slice->thread_costs);
    }
    add_up_stalls(&tallying);
    for (size_t id = view->tallies.count; id < slice->occasions.count; id++) {
        struct occasion occasion = slice->occasions.items[id];
        struct tally tally = sites[occasion.leaf - view->profile->stacks.count];
        tally.thread = occasion.thread;
        tally.cpu = occasion.cpu;
        vector_push(&view->tallies, tally);
    }
    for (size_t id = 0; tallying.strides.task && id < view->tallies.count; id++)
        view->tallies.items[id].task = tallying.tasks.items[slice->occasions.items[id].task];
    view->costs = slice->costs;
    view->thread_costs = slice->thread_costs;
    slice->costs = slice->thread_costs = (struct costs){0};
    add_wall_time(view, &view->costs);
    add_wall_time(view, &view->thread_costs);
    for (size_t thread = 0; thread < view->profile->threads.count; thread++)
        for (size_t i = 0; i < view->costs.width; i++)
            view->total[i] += view_thread_cost(view, thread)[i];
    slice_cleanup(slice);
    vector_free(&tallying.code_of_leaf);
    vector_free(&tallying.task_of_span);
    vector_free(&tallying.tasks);
}
