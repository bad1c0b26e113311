#include "query/calls.h"

static void start(struct call_tree *tree, size_t width)
{
    *tree = (struct call_tree){.self.width = width, .total.width = width};
    vector_push(&tree->calls, (struct call){0});
}

static uint32_t child_of(struct call_tree *tree, uint32_t caller, uint32_t function)
{
    uint64_t key = (uint64_t)caller << 32 | function;
    uint32_t call = (uint32_t)map_get(&tree->children, key);
    if (!call) {
        call = (uint32_t)tree->calls.count;
        vector_push(&tree->calls, (struct call){caller, function});
        map_put(&tree->children, key, call);
    }
    return call;
}

struct descent {
    u32_vector functions, stacks;
};

static uint32_t call_for(struct call_tree *tree, const struct view *view, struct descent *descent,
                         uint32_t stack)
{
    const struct profile *profile = view->profile;
    for (; stack && !tree->call_of_stack[stack]; stack = profile->stacks.items[stack].caller)
        vector_push(&descent->stacks, stack);
    uint32_t call = stack ? tree->call_of_stack[stack] - 1 : 0;
    while (descent->stacks.count) {
        stack = descent->stacks.items[--descent->stacks.count];
        for (uint32_t frame = view_frame(view, stack); frame;
             frame = profile->frames.items[frame].caller)
            vector_push(&descent->functions, profile->frames.items[frame].function);
        while (descent->functions.count)
            call = child_of(tree, call, descent->functions.items[--descent->functions.count]);
        tree->call_of_stack[stack] = call + 1;
    }
    return call;
}

void call_tree_open(struct call_tree *tree, const struct view *view)
{
    start(tree, view->costs.width);
    struct descent descent = {0};
    tree->call_of_stack = xcalloc(view->profile->stacks.count + 1, sizeof(uint32_t));
    FOR_EACH (tally, &view->tallies)
        costs_add(&tree->self, call_for(tree, view, &descent, tally->stack),
                  view_cost(view, tally));
    vector_free(&descent.functions);
    vector_free(&descent.stacks);
    for (size_t call = tree->calls.count; call--;) {
        costs_add(&tree->total, call, costs_row(&tree->self, call));
        if (call)
            costs_add(&tree->total, tree->calls.items[call].caller, costs_row(&tree->total, call));
    }
}

uint32_t call_tree_child(const struct call_tree *tree, uint32_t caller, uint64_t function)
{
    uint64_t call =
        function <= UINT32_MAX ? map_get(&tree->children, (uint64_t)caller << 32 | function) : 0;
    return call ? (uint32_t)call : NO_CALL;
}

uint32_t call_tree_find(const struct call_tree *tree, const u64_vector *functions)
{
    uint32_t call = 0;
    FOR_EACH (function, functions)
        call = call_tree_child(tree, call, *function);
    return call;
}

void call_tree_invert(struct call_tree *inverted, struct call_tree *tree)
{
    start(inverted, tree->self.width);
    for (uint32_t leaf = 1; leaf < tree->calls.count; leaf++) {
        if (costs_is_zero(&tree->self, leaf))
            continue;
        for (uint32_t call = leaf, node = 0; call; call = tree->calls.items[call].caller) {
            node = child_of(inverted, node, tree->calls.items[call].function);
            costs_add(&inverted->total, node, costs_row(&tree->self, leaf));
        }
    }
    costs_add(&inverted->total, 0, costs_row(&tree->total, 0));
}

void call_tree_cleanup(struct call_tree *tree)
{
    vector_free(&tree->calls);
    costs_cleanup(&tree->self);
    costs_cleanup(&tree->total);
    map_cleanup(&tree->children);
    free(TAKE(tree->call_of_stack));
}
