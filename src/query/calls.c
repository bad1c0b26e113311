#include "query/calls.h"

#include "base/sort.h"
#include "os/parallel.h"
#include "query/tally_order.h"

/* How far ahead the nodes are fetched, which lie anywhere in memory. */
enum { NEAR_AHEAD = 16, FAR_AHEAD = 32 };
/* A tally brings a few calls with it, and numbering one takes as long as passing over a few. */
enum { CALLS_FOR_A_TALLY = 16 };
enum { SHARED_LEAST_CALLS = 1 << 15 };

/* Numbers a node of the skeleton, after those of its callers that have no number yet. */
static uint32_t take_call(struct call_tree *tree, uint32_t origin)
{
    const struct call *bones = tree->skeleton->calls.items;
    uint32_t *numbers = tree->call_of_origin, first = (uint32_t)tree->calls.count, end = first,
             known = origin;
    for (; known && !numbers[known]; known = bones[known].caller)
        end++;
    for (uint32_t call = end, at = origin; call-- > first; at = bones[at].caller) {
        tree->calls.items[call] =
            (struct call){call > first ? call - 1 : numbers[known], bones[at].function};
        tree->origins.items[call] = at;
        numbers[at] = call;
    }
    tree->calls.count = tree->origins.count = end;
    return numbers[origin];
}

struct filling {
    struct call_tree *tree;
    const struct view *view;
    uint32_t *ends; /* by tally: its call */
    enum tree_costs costs;
};

static void find_origins(void *context, size_t first, size_t end)
{
    const struct filling *filling = context;
    const uint32_t *call_of_stack = filling->tree->skeleton->call_of_stack;
    const struct tally *tallies = filling->view->tallies.items;
    for (size_t id = first; id < end; id++)
        filling->ends[id] = call_of_stack[tallies[id].stack];
}

/* The ends are nodes of the skeleton. */
static struct filling start_filling(struct call_tree *tree, const struct view *view,
                                    enum tree_costs costs)
{
    *tree =
        (struct call_tree){.self = view_new_costs(view), view_new_costs(view), skeleton_of(view)};
    struct filling filling = {tree, view,
                              xcalloc(view->tallies.count + FAR_AHEAD, sizeof(uint32_t)), costs};
    parallel_ranges(view->tallies.count, find_origins, &filling);
    return filling;
}

static void take_calls(struct call_tree *tree, uint32_t *ends, size_t count)
{
    const struct skeleton *skeleton = tree->skeleton;
    tree->call_of_origin = xcalloc(skeleton->calls.count, sizeof(uint32_t));
    vector_reserve(&tree->calls, skeleton->calls.count);
    vector_reserve(&tree->origins, skeleton->calls.count);
    vector_resize(&tree->calls, 1);
    vector_resize(&tree->origins, 1);
    for (size_t id = 0; id < count; id++) {
        uint32_t caller = skeleton->calls.items[ends[id + NEAR_AHEAD]].caller;
        __builtin_prefetch(&skeleton->calls.items[ends[id + FAR_AHEAD]]);
        __builtin_prefetch(&tree->call_of_origin[ends[id + FAR_AHEAD]]);
        __builtin_prefetch(&skeleton->calls.items[caller]);
        __builtin_prefetch(&tree->call_of_origin[caller]);
        ends[id] = take_call(tree, ends[id]);
    }
    tree->met_count = tree->calls.count;
}

static void take_calls_by_rank(const struct filling *filling)
{
    SCOPED(vector) u32_vector order = view_tally_order(filling->view);
    SCOPED(heap) uint32_t *ends = xcalloc(order.count + FAR_AHEAD, sizeof *ends);
    for (size_t place = 0; place < order.count; place++)
        ends[place] = filling->ends[order.items[place]];
    take_calls(filling->tree, ends, order.count);
    for (size_t place = 0; place < order.count; place++)
        filling->ends[order.items[place]] = ends[place];
}

static struct costs own_costs(const struct filling *filling)
{
    const struct costs tallied = filling->view->costs;
    size_t size = filling->tree->calls.count * tallied.width, count = filling->view->tallies.count;
    const struct costs costs = {tallied.width, {xcalloc(size, sizeof(uint64_t)), size, size}};
    const uint32_t *ends = filling->ends;
    for (size_t id = 0; id < count; id++) {
        __builtin_prefetch(costs_at(&costs, ends[id + FAR_AHEAD]));
        cost_add(costs_at(&costs, ends[id]), costs_at(&tallied, id), costs.width);
    }
    return costs;
}

static void fill_total(const struct filling *filling)
{
    const struct costs total = filling->tree->total = own_costs(filling);
    const struct call *calls = filling->tree->calls.items;
    for (size_t call = filling->tree->calls.count; --call;) {
        __builtin_prefetch(costs_at(&total, calls[call - MIN(call, FAR_AHEAD)].caller));
        cost_add(costs_at(&total, calls[call].caller), costs_at(&total, call), total.width);
    }
}

static void fill_earliness(const struct filling *filling)
{
    struct call_tree *tree = filling->tree;
    const struct call *calls = tree->calls.items;
    uint32_t *earliness = tree->earliness;
    const struct view view = *filling->view;
    for (size_t id = 0; id < view.tallies.count; id++) {
        uint32_t *end = &earliness[filling->ends[id]], own = ~view_tally_rank(&view, id);
        *end = MAX(*end, own);
    }
    earliness[0] = UINT32_MAX;
    size_t met_count = 1;
    for (size_t call = tree->calls.count; --call;) {
        uint32_t own = earliness[call], *callers = &earliness[calls[call].caller];
        *callers = MAX(*callers, own);
        met_count += own != 0;
    }
    tree->met_count = met_count;
}

enum { FILL_TOTAL, FILL_SELF, FILL_EARLINESS, FILL_COUNT };

static void fill_part(void *context, size_t part)
{
    const struct filling *filling = context;
    if (part == FILL_TOTAL && filling->costs & WITH_TOTAL)
        fill_total(filling);
    else if (part == FILL_SELF && filling->costs & WITH_SELF)
        filling->tree->self = own_costs(filling);
    else if (part == FILL_EARLINESS && filling->tree->earliness)
        fill_earliness(filling);
}

static void finish_filling(struct filling *filling)
{
    if (filling->tree->calls.count >= SHARED_LEAST_CALLS)
        parallel_for(FILL_COUNT, fill_part, filling);
    else
        for (size_t part = 0; part < FILL_COUNT; part++)
            fill_part(filling, part);
    free(filling->ends);
}

static void open_tree(struct call_tree *tree, const struct view *view, bool is_in_place,
                      enum tree_costs costs)
{
    struct filling filling = start_filling(tree, view, costs);
    if (is_in_place) {
        tree->calls = tree->skeleton->calls;
        tree->earliness = xcalloc(tree->calls.count, sizeof *tree->earliness);
    } else if (view->first_rows.count) {
        take_calls_by_rank(&filling);
    } else {
        take_calls(tree, filling.ends, view->tallies.count);
    }
    finish_filling(&filling);
}

void call_tree_open(struct call_tree *tree, const struct view *view)
{
    open_tree(tree, view, false, WITH_BOTH);
}

void call_tree_open_in_place(struct call_tree *tree, const struct view *view)
{
    open_tree(tree, view, true, WITH_BOTH);
}

void call_tree_open_either(struct call_tree *tree, const struct view *view, enum tree_costs costs)
{
    open_tree(tree, view, view->tallies.count >= skeleton_of(view)->calls.count / CALLS_FOR_A_TALLY,
              costs);
}

uint32_t call_tree_child(const struct call_tree *tree, uint32_t caller, uint64_t function)
{
    for (size_t call = (size_t)caller + 1; caller != NO_CALL && call < tree->calls.count; call++)
        if (tree->calls.items[call].caller == caller &&
            tree->calls.items[call].function == function)
            return call_tree_has(tree, (uint32_t)call) ? (uint32_t)call : NO_CALL;
    return NO_CALL;
}

uint32_t call_tree_find(const struct call_tree *tree, const u64_vector *functions)
{
    uint32_t call = 0;
    FOR_EACH (function, functions)
        call = call_tree_child(tree, call, *function);
    return call;
}

void call_tree_sort(const struct call_tree *tree, u32_vector *calls)
{
    SCOPED(heap) uint64_t *ranks = xreallocarray(NULL, calls->count, sizeof *ranks);
    for (size_t at = 0; at < calls->count; at++)
        ranks[at] = call_tree_rank(tree, calls->items[at]);
    sort_by_leading_u64(ranks, calls->count, sizeof *ranks);
    for (size_t at = 0; at < calls->count; at++)
        calls->items[at] = (uint32_t)ranks[at];
}

static void rank_stacks(void *context, size_t first, size_t end)
{
    const struct call_tree tree = *(const struct call_tree *)context;
    for (size_t call = first; call < end; call++)
        tree.upward_ranks[call] =
            call_tree_rank(&tree, (uint32_t)call) |
            -(uint64_t)cost_is_zero(costs_at(&tree.self, call), tree.self.width);
}

const uint64_t *call_tree_upward_ranks(struct call_tree *tree)
{
    if (tree->upward_ranks)
        return tree->upward_ranks;
    uint64_t *ranks = tree->upward_ranks = xreallocarray(NULL, tree->calls.count, sizeof *ranks);
    parallel_ranges(tree->calls.count, rank_stacks, tree);
    const struct call *calls = tree->calls.items;
    for (size_t call = tree->calls.count; --call;)
        ranks[calls[call].caller] = MIN(ranks[calls[call].caller], ranks[call]);
    return ranks;
}

void call_tree_cleanup(struct call_tree *tree)
{
    if (!tree->earliness)
        vector_free(&tree->calls);
    costs_cleanup(&tree->self);
    costs_cleanup(&tree->total);
    vector_free(&tree->origins);
    free(tree->call_of_origin);
    free(tree->earliness);
    free(tree->upward_ranks);
    *tree = (struct call_tree){0};
}
