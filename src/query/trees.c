/* The reports that follow calls: top-down, bottom-up, and callers and callees. */
#include "query/calls.h"
#include "query/reports.h"

struct name_columns {
    size_t function, module;
};

static struct name_columns add_name_columns(struct table *table)
{
    size_t function = table_add_column(table, "function", "Function", COLUMN_FUNCTION, IN_ALL);
    return (struct name_columns){function,
                                 table_add_column(table, "module", "Module", COLUMN_TEXT, IN_ALL)};
}

static void set_names(struct table *table, struct name_columns columns,
                      const struct profile *profile, uint32_t function)
{
    const struct profile_function *row = &profile->functions.items[function];
    vector_last(&table->rows)->function = function;
    table_set_text(table, columns.function, row->name);
    table_set_text(table, columns.module,
                   row->module ? profile->modules.items[row->module].name : NULL);
}

static void add_tree(struct table *table, const struct view *view, struct call_tree *tree,
                     bool has_self)
{
    table->is_tree = true;
    struct column_range total = table_add_costs(table, view, "", has_self ? "Total" : NULL);
    struct column_range self =
        has_self ? table_add_costs(table, view, "self_", "Self") : (struct column_range){0};
    size_t depth = table_add_column(table, "depth", "Depth", COLUMN_ID, IN_DATA);
    struct name_columns names = add_name_columns(table);
    SCOPED(heap) uint32_t *rows = xcalloc(tree->calls.count, sizeof *rows);
    rows[0] = NO_ROW;
    for (uint32_t id = 1; id < tree->calls.count; id++) {
        const struct call *call = &tree->calls.items[id];
        const uint64_t *cost = costs_row(&tree->total, id);
        if (!view_shows(view, cost))
            continue;
        uint32_t row = rows[id] = table_add_row(table, rows[call->caller], cost[view->weight]);
        table_set_costs(table, total, view, cost);
        if (has_self)
            table_set_costs(table, self, view, costs_row(&tree->self, id));
        table_set_number(table, depth, table->rows.items[row].depth);
        set_names(table, names, view->profile, call->function);
    }
}

struct error *report_top_down(const struct question *question, struct table *table)
{
    SCOPED(call_tree) struct call_tree tree;
    call_tree_open(&tree, question->view);
    add_tree(table, question->view, &tree, true);
    return NULL;
}

struct error *report_callstacks(const struct question *question, struct table *table)
{
    SCOPED(call_tree) struct call_tree tree = {0}, inverted = {0};
    call_tree_open(&tree, question->view);
    call_tree_invert(&inverted, &tree);
    add_tree(table, question->view, &inverted, false);
    return NULL;
}

/* A function, or a call from one to another. */
struct graph_item {
    uint32_t caller, function; /* the caller is 0 for a function itself */
    uint32_t last_leaf;        /* recursion must not count a sample twice */
    uint32_t row;
};

struct call_graph {
    VECTOR(struct graph_item) items;
    struct map by_key;
    struct costs total, self;
};

static void call_graph_cleanup(struct call_graph *graph)
{
    vector_free(&graph->items);
    map_cleanup(&graph->by_key);
    costs_cleanup(&graph->total);
    costs_cleanup(&graph->self);
}

static size_t graph_item(struct call_graph *graph, uint32_t caller, uint32_t function)
{
    uint64_t key = (uint64_t)caller << 32 | function;
    if (!map_get(&graph->by_key, key)) {
        vector_push(&graph->items, (struct graph_item){.caller = caller, function});
        map_put(&graph->by_key, key, graph->items.count);
    }
    return map_get(&graph->by_key, key) - 1;
}

static void charge_once(struct call_graph *graph, size_t item, uint32_t leaf, const uint64_t *cost)
{
    if (graph->items.items[item].last_leaf != leaf)
        costs_add(&graph->total, item, cost);
    graph->items.items[item].last_leaf = leaf;
}

static void fill_graph(struct call_graph *graph, struct call_tree *tree)
{
    const struct call *calls = tree->calls.items;
    for (uint32_t leaf = 1; leaf < tree->calls.count; leaf++) {
        if (costs_is_zero(&tree->self, leaf))
            continue;
        const uint64_t *cost = costs_row(&tree->self, leaf);
        costs_add(&graph->self, graph_item(graph, 0, calls[leaf].function), cost);
        for (uint32_t call = leaf; call; call = calls[call].caller) {
            charge_once(graph, graph_item(graph, 0, calls[call].function), leaf, cost);
            if (calls[call].caller)
                charge_once(
                    graph,
                    graph_item(graph, calls[calls[call].caller].function, calls[call].function),
                    leaf, cost);
        }
    }
}

struct error *report_gprof_cc(const struct question *question, struct table *table)
{
    enum { CALLERS = 1, CALLEES };
    const struct view *view = question->view;
    SCOPED(call_tree) struct call_tree tree;
    call_tree_open(&tree, view);
    SCOPED(call_graph)
    struct call_graph graph = {.total = view_new_costs(view), .self = view_new_costs(view)};
    fill_graph(&graph, &tree);
    table->lists[CALLERS - 1] = "callers";
    table->lists[CALLEES - 1] = "callees";
    struct column_range total = table_add_costs(table, view, "", "Total");
    struct column_range self = table_add_costs(table, view, "self_", "Self");
    size_t relation = table_add_column(table, "relation", "", COLUMN_TEXT, IN_TEXT | IN_CSV);
    struct name_columns names = add_name_columns(table);
    for (size_t id = 0; id < graph.items.count; id++) {
        struct graph_item *item = &graph.items.items[id];
        if (item->caller || !view_shows(view, costs_row(&graph.total, id)))
            continue;
        item->row = table_add_row(table, NO_ROW, costs_row(&graph.total, id)[view->weight]);
        table_set_costs(table, total, view, costs_row(&graph.total, id));
        table_set_costs(table, self, view, costs_row(&graph.self, id));
        set_names(table, names, view->profile, item->function);
    }
    for (size_t id = 0; id < graph.items.count; id++) {
        struct graph_item call = graph.items.items[id];
        bool is_shown = call.caller && view_shows(view, costs_row(&graph.total, id));
        for (int list = CALLERS; is_shown && list <= CALLEES; list++) {
            size_t owner = graph_item(&graph, 0, list == CALLERS ? call.function : call.caller);
            table_add_row(table, graph.items.items[owner].row,
                          costs_row(&graph.total, id)[view->weight]);
            vector_last(&table->rows)->list = (uint8_t)list;
            table_set_costs(table, total, view, costs_row(&graph.total, id));
            table_set_text(table, relation, list == CALLERS ? "caller" : "callee");
            set_names(table, names, view->profile, list == CALLERS ? call.caller : call.function);
        }
    }
    return NULL;
}
