#include "query/flame.h"

struct visible {
    uint32_t caller, call;
    const char *name;
};

static int visible_compare(const void *left, const void *right)
{
    const struct visible *a = left, *b = right;
    int order = a->caller != b->caller ? COMPARE(a->caller, b->caller) : strcmp(a->name, b->name);
    return order ? order : COMPARE(a->call, b->call);
}

flame_nodes flame_below(struct call_tree *tree, const struct view *view, uint32_t root,
                        size_t resolution)
{
    uint64_t least = MAX(costs_row(&tree->total, root)[view->weight] / resolution, 1);
    SCOPED(vector) VECTOR(struct visible) visible = {0};
    SCOPED(heap) bool *is_visible = xcalloc(tree->calls.count, sizeof *is_visible);
    is_visible[root] = true;
    for (uint32_t id = root + 1; id < tree->calls.count; id++) {
        const struct call *call = &tree->calls.items[id];
        if ((is_visible[id] =
                 is_visible[call->caller] && costs_row(&tree->total, id)[view->weight] >= least))
            vector_push(&visible,
                        (struct visible){call->caller, id,
                                         view->profile->functions.items[call->function].name});
    }
    vector_sort(&visible, visible_compare);
    flame_nodes nodes = {0};
    SCOPED(vector) flame_nodes waiting = {0};
    vector_push(&waiting, (struct flame_node){root, 0});
    while (waiting.count) {
        struct flame_node node = waiting.items[--waiting.count];
        vector_push(&nodes, node);
        for (size_t end = vector_count_up_to(&visible, caller, node.call);
             end && visible.items[end - 1].caller == node.call; end--)
            vector_push(&waiting, (struct flame_node){visible.items[end - 1].call, node.depth + 1});
    }
    return nodes;
}

uint64_t flame_search(struct call_tree *tree, const struct view *view, const char *text)
{
    const struct profile *profile = view->profile;
    SCOPED(heap) bool *matches = xcalloc(profile->functions.count, sizeof *matches);
    SCOPED(heap) bool *is_counted = xcalloc(tree->calls.count, sizeof *is_counted);
    for (size_t function = 1; function < profile->functions.count; function++)
        matches[function] = strcasestr(profile->functions.items[function].name, text);
    uint64_t weight = 0;
    for (uint32_t id = 1; id < tree->calls.count; id++) {
        const struct call *call = &tree->calls.items[id];
        is_counted[id] = is_counted[call->caller] || matches[call->function];
        if (is_counted[id] && !is_counted[call->caller])
            weight += costs_row(&tree->total, id)[view->weight];
    }
    return weight;
}
