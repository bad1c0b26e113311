/* The reports that follow calls: top-down, bottom-up, and callers and callees. */
#include "os/parallel.h"
#include "query/call_sums.h"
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

/* By rank, the calls that the view shows and the podium admits. */
static u32_vector winners_of(const struct call_tree *tree, const struct view *view,
                             struct podium *podium)
{
    u32_vector contenders = {0};
    for (uint32_t call = 1; call < tree->calls.count; call++) {
        const uint64_t *cost = costs_at(&tree->total, call);
        if (!call_tree_has(tree, call) || !view_shows(view, cost))
            continue;
        podium_offer(podium, cost[view->weight]);
        if (cost[view->weight] >= podium_least(podium))
            vector_push(&contenders, call);
        else
            podium->refused++;
    }
    call_tree_sort(tree, &contenders);
    size_t count = 0;
    FOR_EACH (call, &contenders)
        if (podium_admits(podium, costs_at(&tree->total, *call)[view->weight]))
            contenders.items[count++] = *call;
    contenders.count = count;
    return contenders;
}

/* `rows` has the row of each call, plus one. */
static struct costs own_costs_of_rows(const struct call_tree *tree, const struct view *view,
                                      const uint32_t *rows, size_t row_count)
{
    struct costs costs = view_new_costs(view);
    costs_row(&costs, row_count);
    FOR_EACH (tally, &view->tallies) {
        uint32_t row = rows[call_tree_at(tree, tally)];
        if (row)
            cost_add(costs_at(&costs, row - 1), view_cost(view, tally), costs.width);
    }
    return costs;
}

static void add_tree(struct table *table, const struct question *question, struct call_tree *tree,
                     bool has_self)
{
    const struct view *view = question->view;
    SCOPED(podium) struct podium podium = {.limit = question->heaviest};
    SCOPED(vector) u32_vector winners = winners_of(tree, view, &podium);
    table->is_tree = true;
    struct column_range total = table_add_costs(table, view, "", has_self ? "Total" : NULL);
    struct column_range self =
        has_self ? table_add_costs(table, view, "self_", "Self") : (struct column_range){0};
    size_t depth = table_add_column(table, "depth", "Depth", COLUMN_ID, IN_DATA);
    struct name_columns names = add_name_columns(table);
    SCOPED(heap) uint32_t *rows = xcalloc(tree->calls.count, sizeof *rows); /* plus one */
    for (uint32_t row = 0; row < winners.count; row++)
        rows[winners.items[row]] = row + 1;
    SCOPED(costs)
    struct costs own =
        has_self ? own_costs_of_rows(tree, view, rows, winners.count) : (struct costs){0};
    FOR_EACH (id, &winners) {
        const struct call *call = &tree->calls.items[*id];
        const uint64_t *cost = costs_at(&tree->total, *id);
        uint32_t row = table_add_row(table, call->caller ? rows[call->caller] - 1 : NO_ROW,
                                     cost[view->weight]);
        table_set_costs(table, total, view, cost);
        if (has_self)
            table_set_costs(table, self, view, costs_at(&own, row));
        table_set_number(table, depth, table->rows.items[row].depth);
        set_names(table, names, view->profile, call->function);
    }
    table->omitted_rows += podium.refused;
}

struct error *report_top_down(const struct question *question, struct table *table)
{
    SCOPED(call_tree) struct call_tree tree;
    call_tree_open_either(&tree, question->view, WITH_TOTAL);
    add_tree(table, question, &tree, true);
    return NULL;
}

struct error *report_callstacks(const struct question *question, struct table *table)
{
    SCOPED(call_tree) struct call_tree tree = {0}, inverted = {0};
    call_tree_open_either(&tree, question->view, WITH_SELF);
    struct inversion inversion = {.heaviest = question->heaviest};
    call_tree_invert(&inverted, &tree, question->view, &inversion);
    table->omitted_rows = inversion.omitted;
    table->omits_more = inversion.omits_more;
    add_tree(table, question, &inverted, false);
    return NULL;
}

static void find_recursions(void *skeleton)
{
    skeleton_recursions(skeleton);
}

static void open_for_sums(struct call_tree *tree, const struct view *view)
{
    SCOPED(background)
    struct background *job = background_start(find_recursions, skeleton_of(view));
    call_tree_open_either(tree, view, WITH_BOTH);
    call_tree_upward_ranks(tree);
}

struct error *report_gprof_cc(const struct question *question, struct table *table)
{
    enum { CALLERS = 1, CALLEES };
    const struct view *view = question->view;
    SCOPED(call_tree) struct call_tree tree;
    open_for_sums(&tree, view);
    SCOPED(call_sums) struct call_sums costs = call_sums_by_function(&tree);
    table->lists[CALLERS - 1] = "callers";
    table->lists[CALLEES - 1] = "callees";
    struct column_range total = table_add_costs(table, view, "", "Total");
    struct column_range self = table_add_costs(table, view, "self_", "Self");
    size_t relation = table_add_column(table, "relation", "", COLUMN_TEXT, IN_TEXT | IN_CSV);
    struct name_columns names = add_name_columns(table);
    SCOPED(podium) struct podium podium = {.limit = question->heaviest};
    for (size_t id = 0; id < costs.calls.count; id++)
        if (view_shows(view, costs_at(&costs.total, id)))
            podium_offer(&podium, costs_at(&costs.total, id)[view->weight]);
    SCOPED(heap) bool *has_row = xcalloc(view->profile->functions.count, sizeof *has_row);
    SCOPED(heap)
    uint32_t *rows = xcalloc(view->profile->functions.count, sizeof *rows);
    for (size_t id = 0; id < costs.calls.count; id++) {
        const uint64_t *cost = costs_at(&costs.total, id);
        if (!view_shows(view, cost) || !podium_admits(&podium, cost[view->weight]))
            continue;
        uint32_t function = costs.calls.items[id].function;
        rows[function] = table_add_row(table, NO_ROW, cost[view->weight]);
        has_row[function] = true;
        table_set_costs(table, total, view, cost);
        table_set_costs(table, self, view, costs_at(&costs.self, id));
        set_names(table, names, view->profile, function);
    }
    table->omitted_rows += podium.refused;
    SCOPED(call_sums) struct call_sums edges = call_sums_by_pair(&tree, has_row);
    for (size_t id = 0; id < edges.calls.count; id++) {
        struct call call = edges.calls.items[id];
        const uint64_t *cost = costs_at(&edges.total, id);
        for (int list = CALLERS; call.caller && view_shows(view, cost) && list <= CALLEES; list++) {
            uint32_t owner = list == CALLERS ? call.function : call.caller;
            if (!has_row[owner])
                continue;
            table_add_row(table, rows[owner], cost[view->weight]);
            vector_last(&table->rows)->list = (uint8_t)list;
            table_set_costs(table, total, view, cost);
            table_set_text(table, relation, list == CALLERS ? "caller" : "callee");
            set_names(table, names, view->profile, list == CALLERS ? call.caller : call.function);
        }
    }
    return NULL;
}
