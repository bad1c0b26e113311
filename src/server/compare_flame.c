/* The differential flame graph, one viewport at a time. */
#include "query/flame.h"
#include "server/comparers.h"

static flame_calls calls_by_side(const struct difference_tree *tree, enum side side)
{
    flame_calls calls = {0};
    FOR_EACH (call, &tree->calls)
        vector_push(&calls, (struct flame_call){call->caller, call->function, call->name,
                                                call->total.costs[side]});
    return calls;
}

/* What the other side has in the stacks below the root that have no width. */
static uint64_t hidden_cost(const struct difference_tree *tree, uint32_t root, enum side side)
{
    SCOPED(heap) bool *is_drawn = xcalloc(tree->calls.count, sizeof *is_drawn);
    is_drawn[root] = true;
    uint64_t cost = 0;
    for (uint32_t id = root + 1; id < tree->calls.count; id++) {
        const struct difference_call *call = &tree->calls.items[id];
        is_drawn[id] = is_drawn[call->caller] && call->total.costs[side];
        if (is_drawn[call->caller] && !is_drawn[id])
            cost += call->total.costs[side == BASELINE ? CANDIDATE : BASELINE];
    }
    return cost;
}

/* A filter or the choice of side may have removed the end of the path: what is left is shown. */
static flame_nodes nodes_along(const struct difference_tree *tree, const u64_vector *path,
                               enum side side)
{
    flame_nodes nodes = {0};
    vector_push(&nodes, (struct flame_node){0});
    FOR_EACH (function, path) {
        struct flame_node last = *vector_last(&nodes);
        uint32_t next = difference_tree_child(tree, last.call, *function);
        if (next == NO_CALL || !tree->calls.items[next].total.costs[side])
            break;
        vector_push(&nodes, (struct flame_node){next, last.depth + 1});
    }
    return nodes;
}

static void mention(json_t *functions, const struct difference_call *call)
{
    SCOPED(heap) char *key = xasprintf("%u", call->function);
    if (json_object_get(functions, key))
        return;
    /* Markers such as [stack cut] have no source to open. */
    bool is_function = call->function && *call->name != '[';
    json_object_set_new(functions, key,
                        json_pack("{s:I, s:o, s:o, s:o, s:s}", "id", (json_int_t)call->function,
                                  "label", json_label(call->name), "function",
                                  is_function ? json_text(call->name) : json_null(), "module",
                                  json_text(call->module ? call->module : ""), "place", ""));
}

struct error *compare_flame(struct exchange *exchange, struct pairing *pairing)
{
    const char *search = exchange_text(exchange, "search"),
               *widths = exchange_text(exchange, "widths");
    bool is_inverted = exchange_flag(exchange, "inverted");
    size_t side = CANDIDATE, resolution;
    SCOPED(vector) u64_vector path = {0};
    if (widths)
        TRY(CHOOSE("side", widths, side_parameters, &side));
    TRY(read_resolution(exchange, &resolution));
    TRY(read_path(exchange, &path));
    const struct difference_tree *tree = NULL, *upright = NULL;
    struct comparison *comparison = NULL;
    TRY(pairing_comparison(pairing, BY_STACK, &comparison));
    TRY(pairing_tree(pairing, is_inverted, &tree));
    TRY(pairing_tree(pairing, is_inverted && !search, &upright));

    SCOPED(vector) flame_nodes shown = nodes_along(tree, &path, side);
    struct flame_node root = shown.items[--shown.count];
    SCOPED(vector) flame_calls calls = calls_by_side(tree, side);
    SCOPED(vector) flame_nodes below = flame_calls_below(&calls, root.call, resolution);
    FOR_EACH (node, &below)
        vector_push(&shown, (struct flame_node){node->call, root.depth + node->depth});
    json_t *nodes = json_array(), *changes = json_array(), *functions = json_object();
    FOR_EACH (node, &shown) {
        const struct difference_call *call = &tree->calls.items[node->call];
        mention(functions, call);
        json_array_append_new(
            nodes, json_pack("[I, I, I]", (json_int_t)node->depth, (json_int_t)call->function,
                             (json_int_t)MIN(call->total.costs[side], INT64_MAX)));
        json_array_append_new(
            changes,
            json_pack("{s:o, s:o*}", "total", json_difference(comparison, &call->total), "self",
                      is_inverted ? NULL : json_difference(comparison, &call->self)));
    }
    SCOPED(vector) flame_calls searched = search ? calls_by_side(upright, side) : (flame_calls){0};
    uint64_t matched = search ? flame_calls_search(&searched, search) : 0;
    return exchange_reply(
        exchange, json_pack("{s:o, s:o, s:I, s:o, s:I, s:o}", "nodes", nodes, "changes", changes,
                            "root_depth", (json_int_t)root.depth, "functions", functions, "matched",
                            (json_int_t)MIN(matched, INT64_MAX), "hidden",
                            json_amount(comparison, (double)hidden_cost(tree, root.call, side))));
}
