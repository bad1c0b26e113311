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

flame_nodes flame_calls_below(const flame_calls *calls, uint32_t root, size_t resolution)
{
    uint64_t least = MAX(calls->items[root].weight / resolution, 1);
    SCOPED(vector) VECTOR(struct visible) visible = {0};
    SCOPED(heap) bool *is_visible = xcalloc(calls->count, sizeof *is_visible);
    is_visible[root] = true;
    for (uint32_t id = root + 1; id < calls->count; id++) {
        const struct flame_call *call = &calls->items[id];
        if ((is_visible[id] = is_visible[call->caller] && call->weight >= least))
            vector_push(&visible, (struct visible){call->caller, id, call->name});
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

uint64_t flame_calls_search(const flame_calls *calls, const char *text)
{
    enum { UNSEEN, OTHER, MATCH };
    SCOPED(vector) u32_vector findings = {0}; /* by function */
    SCOPED(heap) bool *is_counted = xcalloc(calls->count, sizeof *is_counted);
    uint64_t weight = 0;
    for (uint32_t id = 1; id < calls->count; id++) {
        const struct flame_call *call = &calls->items[id];
        if (call->function >= findings.count)
            vector_resize(&findings, (size_t)call->function + 1);
        uint32_t *finding = &findings.items[call->function];
        if (*finding == UNSEEN)
            *finding = strcasestr(call->name, text) ? MATCH : OTHER;
        is_counted[id] = is_counted[call->caller] || *finding == MATCH;
        if (is_counted[id] && !is_counted[call->caller])
            weight += call->weight;
    }
    return weight;
}

static struct flame_call flame_call_of(const struct call_tree *tree, const struct view *view,
                                       size_t id)
{
    const struct call *call = &tree->calls.items[id];
    return (struct flame_call){call->caller, call->function,
                               view->profile->functions.items[call->function].name,
                               costs_at(&tree->total, id)[view->weight]};
}

flame_nodes flame_below(struct call_tree *tree, const struct view *view, uint32_t root,
                        size_t resolution)
{
    /* Of a large tree only a few calls are wide enough, so only those are copied. */
    uint64_t least = MAX(costs_at(&tree->total, root)[view->weight] / resolution, 1);
    SCOPED(vector) u32_vector wide = {0}, origins = {0};
    for (uint32_t id = root; id < tree->calls.count; id++)
        if (id == root || costs_at(&tree->total, id)[view->weight] >= least)
            vector_push(&wide, id);
    call_tree_sort(tree, &wide);
    SCOPED(vector) flame_calls calls = {0};
    SCOPED(map) struct map copies = {0}; /* by call, plus one */
    FOR_EACH (id, &wide) {
        struct flame_call call = flame_call_of(tree, view, *id);
        uint64_t caller = *id == root ? 1 : map_get(&copies, call.caller);
        if (!caller)
            continue;
        call.caller = (uint32_t)caller - 1;
        vector_push(&calls, call);
        vector_push(&origins, *id);
        map_put(&copies, *id, calls.count);
    }
    flame_nodes nodes = calls.items ? flame_calls_below(&calls, 0, resolution) : (flame_nodes){0};
    FOR_EACH (node, &nodes)
        node->call = origins.items[node->call];
    return nodes;
}

uint64_t flame_search(struct call_tree *tree, const struct view *view, const char *text)
{
    SCOPED(vector) flame_calls calls = {0};
    vector_reserve(&calls, tree->calls.count);
    for (size_t id = 0; id < tree->calls.count; id++)
        vector_push(&calls, flame_call_of(tree, view, id));
    return flame_calls_search(&calls, text);
}
