#include "query/calls.h"

/* How far ahead the nodes are fetched, which lie anywhere in memory. */
enum { NEAR_AHEAD = 16, FAR_AHEAD = 32 };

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

/* Returns the call of each tally. */
static uint32_t *take_calls(struct call_tree *tree, const struct view *view)
{
    const struct skeleton *skeleton = tree->skeleton;
    uint32_t *ends = xcalloc(view->tallies.count + FAR_AHEAD, sizeof *ends);
    for (size_t id = 0; id < view->tallies.count; id++)
        ends[id] = skeleton->call_of_stack[view->tallies.items[id].stack];
    vector_reserve(&tree->calls, skeleton->calls.count);
    vector_reserve(&tree->origins, skeleton->calls.count);
    vector_resize(&tree->calls, 1);
    vector_resize(&tree->origins, 1);
    for (size_t id = 0; id < view->tallies.count; id++) {
        uint32_t caller = skeleton->calls.items[ends[id + NEAR_AHEAD]].caller;
        __builtin_prefetch(&skeleton->calls.items[ends[id + FAR_AHEAD]]);
        __builtin_prefetch(&tree->call_of_origin[ends[id + FAR_AHEAD]]);
        __builtin_prefetch(&skeleton->calls.items[caller]);
        __builtin_prefetch(&tree->call_of_origin[caller]);
        ends[id] = take_call(tree, ends[id]);
    }
    return ends;
}

void call_tree_open(struct call_tree *tree, const struct view *view)
{
    *tree =
        (struct call_tree){.self = view_new_costs(view), view_new_costs(view), skeleton_of(view)};
    tree->call_of_origin = xcalloc(tree->skeleton->calls.count, sizeof(uint32_t));
    SCOPED(heap) uint32_t *ends = take_calls(tree, view);
    struct costs self = tree->self, total = tree->total;
    costs_row(&self, tree->calls.count - 1);
    for (size_t id = 0; id < view->tallies.count; id++) {
        __builtin_prefetch(costs_at(&self, ends[id + FAR_AHEAD]));
        cost_add(costs_at(&self, ends[id]), costs_at(&view->costs, id), self.width);
    }
    total.numbers = self.numbers;
    total.numbers.capacity = self.numbers.count;
    total.numbers.items = xmemcopy(self.numbers.items, self.numbers.count * sizeof(uint64_t));
    const struct call *calls = tree->calls.items;
    for (size_t call = tree->calls.count; --call;) {
        __builtin_prefetch(costs_at(&total, calls[call - MIN(call, FAR_AHEAD)].caller));
        cost_add(costs_at(&total, calls[call].caller), costs_at(&total, call), total.width);
    }
    tree->self = self;
    tree->total = total;
}

uint32_t call_tree_child(const struct call_tree *tree, uint32_t caller, uint64_t function)
{
    for (size_t call = (size_t)caller + 1; caller != NO_CALL && call < tree->calls.count; call++)
        if (tree->calls.items[call].caller == caller &&
            tree->calls.items[call].function == function)
            return (uint32_t)call;
    return NO_CALL;
}

uint32_t call_tree_find(const struct call_tree *tree, const u64_vector *functions)
{
    uint32_t call = 0;
    FOR_EACH (function, functions)
        call = call_tree_child(tree, call, *function);
    return call;
}

void call_tree_cleanup(struct call_tree *tree)
{
    vector_free(&tree->calls);
    costs_cleanup(&tree->self);
    costs_cleanup(&tree->total);
    vector_free(&tree->origins);
    free(TAKE(tree->call_of_origin));
}

u32_vector call_tree_upward(const struct call_tree *tree)
{
    u32_vector order = {0};
    SCOPED(heap) bool *is_met = xcalloc(tree->calls.count, sizeof *is_met);
    vector_reserve(&order, tree->calls.count);
    is_met[0] = true;
    for (uint32_t leaf = 1; leaf < tree->calls.count; leaf++) {
        if (cost_is_zero(costs_at(&tree->self, leaf), tree->self.width))
            continue;
        for (uint32_t call = leaf; !is_met[call]; call = tree->calls.items[call].caller) {
            is_met[call] = true;
            order.items[order.count++] = call;
        }
    }
    return order;
}

struct function_costs function_costs_of(const struct call_tree *tree, const u32_vector *upward)
{
    size_t width = tree->self.width;
    struct function_costs costs = {.self.width = width, .total.width = width};
    const bool *reentries = skeleton_reentries(tree->skeleton);
    SCOPED(heap)
    uint32_t *rows = xcalloc(tree->skeleton->function_count, sizeof *rows); /* plus one */
    FOR_EACH (call, upward) {
        uint32_t function = tree->calls.items[*call].function;
        if (!rows[function]) {
            costs_row(&costs.self, costs.functions.count);
            costs_row(&costs.total, costs.functions.count);
            vector_push(&costs.functions, function);
            rows[function] = (uint32_t)costs.functions.count;
        }
        cost_add(costs_at(&costs.self, rows[function] - 1), costs_at(&tree->self, *call), width);
        if (!reentries[tree->origins.items[*call]])
            cost_add(costs_at(&costs.total, rows[function] - 1), costs_at(&tree->total, *call),
                     width);
    }
    return costs;
}

void function_costs_cleanup(struct function_costs *costs)
{
    vector_free(&costs->functions);
    costs_cleanup(&costs->self);
    costs_cleanup(&costs->total);
}

bool call_tree_repeats(const struct call_tree *tree, uint32_t call)
{
    const struct call *calls = tree->calls.items;
    const bool *reentries = skeleton_reentries(tree->skeleton);
    uint32_t function = calls[call].function, calling = calls[calls[call].caller].function;
    while (reentries[tree->origins.items[call]]) {
        do
            call = calls[call].caller;
        while (calls[call].function != function);
        if (calls[call].caller && calls[calls[call].caller].function == calling)
            return true;
    }
    return false;
}
