/*
 * Callers and callees in gprof's manner. gprof marks cycles, as it can only estimate what passes
 * through them; here each sample counts once in a function's total, so there are none to mark.
 */
#include "formats/vtune_out.h"
#include "query/calls.h"

#include <inttypes.h>

enum { INDEX, SHARE, SELF, CHILDREN, NAME, NAME_INDEX };
enum { CALLERS = 1, CALLEES };

struct gprof {
    const struct view *view;
    const struct table *source;
    struct table *graph;
    struct map self;    /* by caller and function; the caller is 0 for all of them */
    struct map numbers; /* by function, from 1 */
};

static uint64_t call_key(uint32_t caller, uint32_t function)
{
    return (uint64_t)caller << 32 | function;
}

static void add_self(struct gprof *gprof, uint64_t key, uint64_t weight)
{
    if (weight)
        map_put(&gprof->self, key, map_get(&gprof->self, key) + weight);
}

static void count_self(struct gprof *gprof)
{
    SCOPED(call_tree) struct call_tree tree;
    call_tree_open(&tree, gprof->view);
    for (size_t id = 1; id < tree.calls.count; id++) {
        struct call call = tree.calls.items[id];
        uint64_t weight = costs_row(&tree.self, id)[gprof->view->weight];
        add_self(gprof, call_key(0, call.function), weight);
        if (call.caller)
            add_self(gprof, call_key(tree.calls.items[call.caller].function, call.function),
                     weight);
    }
}

/* Its readers want a decimal point in every figure, and no unit. */
static void set_figure(struct gprof *gprof, size_t column, uint64_t value)
{
    struct arena *arena = &gprof->graph->arena;
    table_set_text(gprof->graph, column,
                   view_event(gprof->view, gprof->view->weight)->unit == UNIT_NANOSECONDS
                       ? arena_text(arena, seconds_text_of(value).text)
                       : arena_printf(arena, "%" PRIu64 ".0", value));
}

static const char *name_of(struct gprof *gprof, uint32_t function)
{
    return vtune_function_name(&gprof->graph->arena,
                               gprof->view->profile->functions.items[function].name);
}

static const char *number_of(struct gprof *gprof, uint32_t function)
{
    return arena_printf(&gprof->graph->arena, "[%" PRIu64 "]", map_get(&gprof->numbers, function));
}

static void add_line(struct gprof *gprof, const struct row *row, uint32_t owner)
{
    struct table *graph = gprof->graph;
    if (!map_get(&gprof->numbers, row->function))
        return;
    uint64_t self = map_get(&gprof->self, row->list == CALLERS   ? call_key(row->function, owner)
                                          : row->list == CALLEES ? call_key(owner, row->function)
                                                                 : call_key(0, owner));
    vector_push(&graph->order, table_add_row(graph, NO_ROW, row->weight));
    set_figure(gprof, SELF, self);
    set_figure(gprof, CHILDREN, row->weight - self);
    table_set_text(
        graph, NAME,
        arena_printf(&graph->arena, "%s%s", row->list ? "  " : "", name_of(gprof, row->function)));
    table_set_text(graph, NAME_INDEX, number_of(gprof, row->function));
    if (row->list)
        return;
    table_set_text(graph, INDEX, number_of(gprof, owner));
    table_set_text(graph, SHARE,
                   arena_printf(&graph->arena, "%.2f",
                                percent_of(row->weight, gprof->view->total[gprof->view->weight])));
}

/* In the source a function comes before its callers; here it stands between them and its callees.
 */
static void add_entries(struct gprof *gprof)
{
    const struct row *rows = gprof->source->rows.items;
    const u32_vector *order = &gprof->source->order;
    for (size_t next = 0; next < order->count;) {
        const struct row *own = &rows[order->items[next++]];
        for (; next < order->count && rows[order->items[next]].list == CALLERS; next++)
            add_line(gprof, &rows[order->items[next]], own->function);
        add_line(gprof, own, own->function);
        for (; next < order->count && rows[order->items[next]].list == CALLEES; next++)
            add_line(gprof, &rows[order->items[next]], own->function);
        vector_push(&gprof->graph->order, table_add_row(gprof->graph, NO_ROW, 0));
    }
}

static void add_text_column(struct table *table, const char *title)
{
    table_add_column(table, title, title, COLUMN_TEXT, IN_ALL);
}

struct error *vtune_gprof_make(const struct vtune_layout *layout, struct table *source,
                               struct vtune_table *graph, struct vtune_table *index)
{
    const struct arrangement *asked = layout->arrangement;
    if (asked->columns.count || asked->sort_column || (asked->form && asked->form != FORM_VALUES))
        return error_usage("-report gprof-cc has a fixed layout; for -column, -sort-asc, "
                           "-sort-desc and -show-as, use 'sonde report gprof-cc'");
    TRY(table_arrange(source, &(struct arrangement){.limit = asked->limit}));
    struct gprof gprof = {layout->question->view, source, .graph = &graph->table};
    struct arena *arena = &graph->table.arena;
    const char *cost = vtune_cost_title(layout, arena, gprof.view->weight);
    const char *titles[] = {"Index",
                            arena_printf(arena, "%% %s:Total", cost),
                            arena_printf(arena, "%s:Self", cost),
                            arena_printf(arena, "%s:Children", cost),
                            "Name",
                            "Index"};
    FOR_EACH_IN_ARRAY (title, titles)
        add_text_column(&graph->table, *title);
    add_text_column(&index->table, "Index");
    add_text_column(&index->table, "Function");
    FOR_EACH (id, &source->order) {
        const struct row *row = &source->rows.items[*id];
        if (row->list)
            continue;
        vector_push(&index->table.order, table_add_row(&index->table, NO_ROW, row->weight));
        map_put(&gprof.numbers, row->function, index->table.rows.count);
        table_set_text(&index->table, 0, number_of(&gprof, row->function));
        table_set_text(&index->table, 1, name_of(&gprof, row->function));
    }
    count_self(&gprof);
    add_entries(&gprof);
    map_cleanup(&gprof.self);
    map_cleanup(&gprof.numbers);
    return NULL;
}
