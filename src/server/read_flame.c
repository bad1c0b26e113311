/* The flame graph, one viewport at a time. */
#include "query/flame.h"
#include "query/inversion.h"
#include "server/readers.h"

enum { RESOLUTION_LIMIT = 20000 };

static json_t *json_node(const struct view *view, struct call_tree *tree, json_t *functions,
                         size_t depth, uint32_t call)
{
    const uint64_t *cost = costs_row(&tree->total, call);
    json_t *node =
        json_pack("[I, o, I]", (json_int_t)depth,
                  mention_function(functions, view->profile, tree->calls.items[call].function),
                  (json_int_t)cost[view->weight]);
    if (!view->stalls || view->weight != view->stalls + WALL_TIME)
        return node;
    const uint64_t states[] = {view->time ? cost[view->time] : 0,
                               cost[view->stalls + PREEMPTED_TIME], cost[view->stalls + WAIT_TIME]};
    FOR_EACH_IN_ARRAY (time_ns, states)
        json_array_append_new(node, json_integer((json_int_t)*time_ns));
    return node;
}

struct error *read_resolution(const struct exchange *exchange, size_t *resolution)
{
    uint64_t asked = RESOLUTION_LIMIT;
    TRY(exchange_number(exchange, "resolution", RESOLUTION_LIMIT, &asked));
    *resolution = (size_t)MAX(asked, 1);
    return NULL;
}

struct error *read_flame(struct exchange *exchange, struct desk *desk)
{
    const struct view *view = &desk->view;
    const char *search = exchange_text(exchange, "search");
    SCOPED(vector) u64_vector path = {0};
    size_t resolution;
    TRY(read_resolution(exchange, &resolution));
    TRY(read_path(exchange, &path));
    SCOPED(call_tree) struct call_tree inverted = {0};
    struct call_tree *tree = desk_tree(desk);
    if (exchange_flag(exchange, "inverted")) {
        call_tree_invert(&inverted, tree, view, &(struct inversion){.path = &path, resolution});
        tree = &inverted;
    }
    json_t *nodes = json_array(), *functions = json_object();
    /* A filter may have removed the end of the path: what is left of it is shown. */
    uint32_t call = 0;
    size_t depth = 0;
    for (uint32_t next;
         depth < path.count && (next = call_tree_child(tree, call, path.items[depth])) != NO_CALL;
         depth++) {
        json_array_append_new(nodes, json_node(view, tree, functions, depth, call));
        call = next;
    }
    SCOPED(vector) flame_nodes below = flame_below(tree, view, call, resolution);
    FOR_EACH (node, &below)
        json_array_append_new(nodes,
                              json_node(view, tree, functions, depth + node->depth, node->call));
    return exchange_reply(
        exchange,
        json_pack("{s:o, s:I, s:o, s:I}", "nodes", nodes, "root_depth", (json_int_t)depth,
                  "functions", functions, "matched",
                  (json_int_t)(search ? flame_search(desk_tree(desk), view, search) : 0)));
}
