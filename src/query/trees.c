/* The reports that follow calls: top-down, bottom-up, and callers and callees. */
#include "query/inversion.h"
#include "query/podium.h"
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

static void offer_shown(struct podium *podium, const struct view *view, const struct costs *costs,
                        size_t first, size_t end)
{
    for (size_t row = first; podium->limit && row < end; row++)
        if (view_shows(view, costs_at(costs, row)))
            podium_offer(podium, costs_at(costs, row)[view->weight]);
}

static void add_tree(struct table *table, const struct question *question, struct call_tree *tree,
                     bool has_self)
{
    const struct view *view = question->view;
    SCOPED(podium) struct podium podium = {.limit = question->heaviest};
    offer_shown(&podium, view, &tree->total, 1, tree->calls.count);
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
        if (!view_shows(view, cost) || !podium_admits(&podium, cost[view->weight]))
            continue;
        uint32_t row = rows[id] = table_add_row(table, rows[call->caller], cost[view->weight]);
        table_set_costs(table, total, view, cost);
        if (has_self)
            table_set_costs(table, self, view, costs_row(&tree->self, id));
        table_set_number(table, depth, table->rows.items[row].depth);
        set_names(table, names, view->profile, call->function);
    }
    table->omitted_rows += podium.refused;
}

struct error *report_top_down(const struct question *question, struct table *table)
{
    SCOPED(call_tree) struct call_tree tree;
    call_tree_open(&tree, question->view);
    add_tree(table, question, &tree, true);
    return NULL;
}

struct error *report_callstacks(const struct question *question, struct table *table)
{
    SCOPED(call_tree) struct call_tree tree = {0}, inverted = {0};
    call_tree_open(&tree, question->view);
    struct inversion inversion = {.heaviest = question->heaviest};
    call_tree_invert(&inverted, &tree, question->view, &inversion);
    table->omitted_rows = inversion.omitted;
    table->omits_more = inversion.omits_more;
    add_tree(table, question, &inverted, false);
    return NULL;
}

/* The calls from one function to another, wherever they are in the tree. */
struct edges {
    call_list pairs; /* of functions */
    struct costs total;
};

static void edges_cleanup(struct edges *edges)
{
    vector_free(&edges->pairs);
    costs_cleanup(&edges->total);
}

/* Those from or to a function that has a row. */
static struct edges edges_of(const struct call_tree *tree, const u32_vector *upward,
                             const uint32_t *rows)
{
    const struct call *calls = tree->calls.items;
    struct edges edges = {.total.width = tree->total.width};
    SCOPED(map) struct map by_pair = {0};
    FOR_EACH (call, upward) {
        struct call pair = {calls[calls[*call].caller].function, calls[*call].function};
        if (!calls[*call].caller || !pair.caller || (!rows[pair.caller] && !rows[pair.function]))
            continue;
        uint64_t key = (uint64_t)pair.caller << 32 | pair.function, edge = map_get(&by_pair, key);
        if (!edge) {
            costs_row(&edges.total, edges.pairs.count);
            vector_push(&edges.pairs, pair);
            map_put(&by_pair, key, edge = edges.pairs.count);
        }
        if (!call_tree_repeats(tree, *call))
            costs_add(&edges.total, edge - 1, costs_at(&tree->total, *call));
    }
    return edges;
}

struct error *report_gprof_cc(const struct question *question, struct table *table)
{
    enum { CALLERS = 1, CALLEES };
    const struct view *view = question->view;
    SCOPED(call_tree) struct call_tree tree;
    call_tree_open(&tree, view);
    SCOPED(vector) u32_vector upward = call_tree_upward(&tree);
    SCOPED(function_costs) struct function_costs costs = function_costs_of(&tree, &upward);
    table->lists[CALLERS - 1] = "callers";
    table->lists[CALLEES - 1] = "callees";
    struct column_range total = table_add_costs(table, view, "", "Total");
    struct column_range self = table_add_costs(table, view, "self_", "Self");
    size_t relation = table_add_column(table, "relation", "", COLUMN_TEXT, IN_TEXT | IN_CSV);
    struct name_columns names = add_name_columns(table);
    SCOPED(podium) struct podium podium = {.limit = question->heaviest};
    offer_shown(&podium, view, &costs.total, 0, costs.functions.count);
    SCOPED(heap)
    uint32_t *rows = xcalloc(view->profile->functions.count, sizeof *rows); /* plus one */
    for (size_t id = 0; id < costs.functions.count; id++) {
        const uint64_t *cost = costs_at(&costs.total, id);
        if (!view_shows(view, cost) || !podium_admits(&podium, cost[view->weight]))
            continue;
        rows[costs.functions.items[id]] = table_add_row(table, NO_ROW, cost[view->weight]) + 1;
        table_set_costs(table, total, view, cost);
        table_set_costs(table, self, view, costs_at(&costs.self, id));
        set_names(table, names, view->profile, costs.functions.items[id]);
    }
    table->omitted_rows += podium.refused;
    SCOPED(edges) struct edges edges = edges_of(&tree, &upward, rows);
    for (size_t id = 0; id < edges.pairs.count; id++) {
        struct call call = edges.pairs.items[id];
        const uint64_t *cost = costs_at(&edges.total, id);
        for (int list = CALLERS; view_shows(view, cost) && list <= CALLEES; list++) {
            uint32_t owner = rows[list == CALLERS ? call.function : call.caller];
            if (!owner)
                continue;
            table_add_row(table, owner - 1, cost[view->weight]);
            vector_last(&table->rows)->list = (uint8_t)list;
            table_set_costs(table, total, view, cost);
            table_set_text(table, relation, list == CALLERS ? "caller" : "callee");
            set_names(table, names, view->profile, list == CALLERS ? call.caller : call.function);
        }
    }
    return NULL;
}
