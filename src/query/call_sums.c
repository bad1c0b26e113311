#include "query/call_sums.h"

#include "os/parallel.h"

enum { SLICE_LIMIT = 4, SLICE_LEAST_CALLS = 1 << 16, PLACE_LIMIT = 1 << 21 };

/* Where a sum is first met: on the way up from the stack of that rank, at that call. */
struct meeting {
    uint64_t rank;
    uint32_t call, row;
};

/* The sums of a stretch of the calls. */
struct slice {
    struct call_sums sums;
    VECTOR(struct meeting) meetings;
    uint32_t *by_place; /* a row plus one */
    struct hash_index by_hash;
} __attribute__((aligned(64)));

struct summing {
    const struct call_tree *tree;
    const uint64_t *ranks;
    const uint8_t *recursions;
    const bool *is_wanted; /* NULL for sums by function */
    /* If there are few enough sums, each has a place in an array. Else they are hashed. */
    size_t place_count;
    uint32_t *first_places; /* by wanted function: of its callers, which its callees follow */
    size_t slice_count;
    struct slice slices[SLICE_LIMIT];
};

static inline int meeting_compare(const void *left, const void *right)
{
    const struct meeting *a = left, *b = right;
    return a->rank != b->rank ? COMPARE(a->rank, b->rank) : COMPARE(b->call, a->call);
}

static uint32_t add_row(struct call_sums *sums, struct call call)
{
    costs_row(&sums->self, sums->calls.count);
    costs_row(&sums->total, sums->calls.count);
    vector_push(&sums->calls, call);
    return (uint32_t)sums->calls.count - 1;
}

static inline size_t place_of(const struct summing *summing, struct call call)
{
    if (!summing->is_wanted)
        return call.function;
    size_t as_caller = summing->first_places[call.function] + call.caller,
           as_callee = summing->first_places[call.caller] +
                       summing->tree->skeleton->function_count + call.function;
    return as_callee + summing->is_wanted[call.function] * (as_caller - as_callee);
}

static inline uint32_t row_for(const struct summing *summing, struct slice *slice, struct call call)
{
    if (slice->by_place) {
        uint32_t *known = &slice->by_place[place_of(summing, call)];
        if (!*known)
            *known = add_row(&slice->sums, call) + 1;
        return *known - 1;
    }
    uint64_t hash = hash_u64((uint64_t)call.caller << 32 | call.function);
    FOR_EACH_MATCH (match, &slice->by_hash, hash)
        if (memcmp(&slice->sums.calls.items[match.id], &call, sizeof call) == 0)
            return match.id;
    hash_index_add(&slice->by_hash, hash, slice->sums.calls.count);
    return add_row(&slice->sums, call);
}

/* Adds the total only if `total_mask` is all ones, since a branch on that is hard to foresee. */
__attribute__((always_inline)) static inline void
charge(const struct summing *summing, struct slice *slice, struct call call, struct meeting meeting,
       const uint64_t *self, const uint64_t *total, uint64_t total_mask)
{
    meeting.row = row_for(summing, slice, call);
    if (meeting.row == slice->meetings.count)
        vector_push(&slice->meetings, meeting);
    else if (meeting.rank <= slice->meetings.items[meeting.row].rank &&
             meeting_compare(&meeting, &slice->meetings.items[meeting.row]) < 0)
        slice->meetings.items[meeting.row] = meeting;
    uint64_t *self_sum = costs_at(&slice->sums.self, meeting.row),
             *total_sum = costs_at(&slice->sums.total, meeting.row);
    for (size_t i = 0, width = slice->sums.self.width; i < width; i++) {
        self_sum[i] += self[i];
        total_sum[i] += total[i] & total_mask;
    }
}

static void sum_slice(void *context, size_t index)
{
    struct summing *summing = context;
    const struct call_tree tree = *summing->tree;
    const struct call *calls = tree.calls.items;
    const bool *is_wanted = summing->is_wanted;
    struct slice *slice = &summing->slices[index];
    slice->sums = (struct call_sums){.self.width = tree.self.width, .total.width = tree.self.width};
    if (summing->place_count)
        slice->by_place = xcalloc(summing->place_count, sizeof *slice->by_place);
    size_t first = tree.calls.count * index / summing->slice_count,
           end = tree.calls.count * (index + 1) / summing->slice_count;
    for (uint32_t id = (uint32_t)MAX(first, 1); id < end; id++) {
        struct call call = {is_wanted ? calls[calls[id].caller].function : 0, calls[id].function};
        if (summing->ranks[id] == NO_RANK ||
            (is_wanted &&
             !(calls[id].caller && (is_wanted[call.caller] | is_wanted[call.function]))))
            continue;
        bool is_counted = summing->recursions[call_tree_origin(&tree, id)] <
                          (is_wanted ? REPEATS_CALL : REENTERS_FUNCTION);
        charge(summing, slice, call, (struct meeting){summing->ranks[id], .call = id},
               costs_at(&tree.self, id), costs_at(&tree.total, id), -(uint64_t)is_counted);
    }
}

static void slice_cleanup(struct slice *slice)
{
    call_sums_cleanup(&slice->sums);
    vector_free(&slice->meetings);
    free(slice->by_place);
    hash_index_cleanup(&slice->by_hash);
}

static void lay_out_places(struct summing *summing)
{
    size_t functions = summing->tree->skeleton->function_count, count = 0;
    if (!summing->is_wanted) {
        summing->place_count = functions;
        return;
    }
    summing->first_places = xcalloc(functions, sizeof *summing->first_places);
    for (size_t function = 0; function < functions && count <= PLACE_LIMIT; function++) {
        summing->first_places[function] = (uint32_t)count;
        count += summing->is_wanted[function] ? 2 * functions : 0;
    }
    summing->place_count = count <= MIN(PLACE_LIMIT, summing->tree->calls.count) ? count : 0;
}

static struct call_sums sum_calls(struct call_tree *tree, const bool *is_wanted)
{
    struct summing summing = {tree, call_tree_upward_ranks(tree),
                              skeleton_recursions(tree->skeleton), is_wanted,
                              .slice_count = MIN(tree->calls.count / SLICE_LEAST_CALLS + 1,
                                                 MIN(parallel_width(), SLICE_LIMIT))};
    lay_out_places(&summing);
    parallel_for(summing.slice_count, sum_slice, &summing);
    struct slice *all = summing.slices;
    for (struct slice *later = all + 1; later < all + summing.slice_count; later++) {
        FOR_EACH (meeting, &later->meetings)
            charge(&summing, all, later->sums.calls.items[meeting->row], *meeting,
                   costs_at(&later->sums.self, meeting->row),
                   costs_at(&later->sums.total, meeting->row), UINT64_MAX);
        slice_cleanup(later);
    }
    vector_sort(&all->meetings, meeting_compare);
    struct call_sums sorted = {.self.width = tree->self.width, .total.width = tree->self.width};
    FOR_EACH (meeting, &all->meetings) {
        uint32_t row = add_row(&sorted, all->sums.calls.items[meeting->row]);
        costs_add(&sorted.self, row, costs_at(&all->sums.self, meeting->row));
        costs_add(&sorted.total, row, costs_at(&all->sums.total, meeting->row));
    }
    slice_cleanup(all);
    free(summing.first_places);
    return sorted;
}

struct call_sums call_sums_by_function(struct call_tree *tree)
{
    return sum_calls(tree, NULL);
}

struct call_sums call_sums_by_pair(struct call_tree *tree, const bool *is_wanted)
{
    return sum_calls(tree, is_wanted);
}

void call_sums_cleanup(struct call_sums *sums)
{
    vector_free(&sums->calls);
    costs_cleanup(&sums->self);
    costs_cleanup(&sums->total);
}
