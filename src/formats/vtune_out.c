#include "formats/vtune_out.h"

#include "formats/vtune_conversion.h"

static void add_function_details(struct conversion *work)
{
    conversion_add_field(work, "Module", "module", OR_UNKNOWN);
    conversion_add_field(work, "Function (Full)", "function", OR_UNKNOWN);
    conversion_add_field(work, "Source File", "function", FUNCTION_FILE);
    conversion_add_field(work, "Start Address", "function", FUNCTION_START);
}

/* The title of a column of costs; NULL for one that this report leaves out. */
static const char *cost_title(const struct conversion *work, const struct column *column)
{
    const struct vtune_layout *layout = work->layout;
    const struct view *view = work->view;
    struct arena *arena = &work->table->arena;
    if (layout->arrangement->form == FORM_SAMPLES)
        return column->form == FORM_SAMPLES ? vtune_samples_title(layout, arena) : NULL;
    if (column->type == COLUMN_METRIC && !layout->wishes.counts_events)
        return vtune_metric_title(arena, &work->source->metrics.metrics.items[column->source]);
    if (column->form != FORM_VALUES)
        return NULL;
    /* A time has two columns: one in seconds, and one as an event. */
    bool is_stall = view_is_stall_event(view, column->source);
    bool is_shown =
        layout->wishes.counts_events ? column->group && !is_stall : column->formats & IN_CSV;
    if (is_stall && column->source == view->stalls + WALL_TIME && column->source != view->weight)
        return NULL;
    return is_shown ? vtune_cost_title(layout, arena, column->source) : NULL;
}

/* Those whose keys have the prefix or, for "", have none. */
static void add_costs(struct conversion *work, const char *prefix, const char *suffix,
                      bool as_share)
{
    as_share |= work->layout->arrangement->form == FORM_PERCENT;
    FOR_EACH (column, &work->source->columns) {
        const char *key = column->group ? column->group : column->key;
        bool has_prefix = text_starts_with(key, "self_") || text_starts_with(key, "total_");
        const char *title = has_prefix == (*prefix != 0) ? cost_title(work, column) : NULL;
        if (title)
            conversion_add_column(
                work, arena_printf(&work->table->arena, "%s%s", title, suffix),
                (struct origin){(size_t)(column - work->source->columns.items),
                                .derivation =
                                    as_share && column->form == FORM_VALUES ? AS_SHARE : AS_IS});
    }
}

static void lay_out_groups(struct conversion *work, struct vtune_table *out)
{
    bool has_function = conversion_add_keys(work);
    out->key_count = work->origins.count;
    add_costs(work, "", "", false);
    if (has_function)
        add_function_details(work);
    conversion_add_context(work);
    conversion_copy_rows(work, NO_ROW);
}

static void lay_out_listing(struct conversion *work, struct vtune_table *out)
{
    bool is_assembly = column_called(work->source, "address") != NO_SOURCE;
    conversion_add_field(work, "Address", "address", AS_IS);
    conversion_add_field(work, "Source Line", "source_line", AS_IS);
    out->key_count = 1;
    conversion_add_field(work, is_assembly ? "Assembly" : "Source", "text", AS_IS);
    conversion_add_field(work, "Source", "source_text", AS_IS);
    add_costs(work, "total_", ":Total", false);
    add_costs(work, "", ":Self", false);
    conversion_add_field(work, "Source File", "source_file", OR_UNKNOWN);
    work->table->is_listing = true;
    conversion_copy_rows(work, NO_ROW);
}

static void lay_out_top_down(struct conversion *work, struct vtune_table *out)
{
    const struct vtune_layout *layout = work->layout;
    const struct table *source = work->source;
    conversion_add_field(work, "Function Stack", "function", SHORT_NAME);
    out->key_count = 1;
    out->is_indented = true;
    add_costs(work, "", ":Total", !layout->delimiter && !layout->arrangement->form);
    add_costs(work, "self_", ":Self", false);
    add_function_details(work);
    /* What has no stack at all is the root's own. */
    SCOPED(heap) struct cell *costs = xcalloc(source->columns.count, sizeof *costs);
    size_t half = column_called(source, "depth") / 2;
    for (size_t index = 0; index < half; index++) {
        uint64_t total = work->view->total[source->columns.items[index].source];
        bool is_set = !source->rows.count || table_cell(source, 0, index)->is_set;
        costs[index] = costs[half + index] = (struct cell){is_set, .number = total};
        for (uint32_t row = 0; row < source->rows.count; row++)
            if (source->rows.items[row].parent == NO_ROW)
                costs[half + index].number -= table_cell(source, row, index)->number;
    }
    uint32_t root =
        conversion_add_row(work, NO_ROW, work->view->total[work->view->weight], NO_ROW, costs);
    table_set_text(work->table, 0, "Total");
    conversion_copy_rows(work, root);
}

/* Under each function come its whole stacks, a caller a row. A stack's first row has its cost. */
static void lay_out_callstacks(struct conversion *work, struct vtune_table *out)
{
    const struct table *source = work->source;
    size_t width = source->columns.count, count = source->rows.count;
    conversion_add_field(work, "Function", "function", SHORT_NAME);
    conversion_add_field(work, "Function Stack", "function", SHORT_NAME);
    out->key_count = 2;
    add_costs(work, "", "", false);
    add_function_details(work);
    /* What is left of a row without its children belongs to the stack that ends there. */
    SCOPED(heap) struct cell *left = xcalloc((count + 1) * width, sizeof *left);
    SCOPED(heap) uint64_t *weights = xcalloc(count + 1, sizeof *weights);
    SCOPED(heap) uint32_t *function_rows = xcalloc(count + 1, sizeof *function_rows);
    struct cell *nothing = left + count * width;
    for (uint32_t id = 0; id < count; id++) {
        const struct row *row = &source->rows.items[id];
        weights[id] = row->weight;
        for (size_t index = 0; index < width; index++) {
            left[id * width + index] = *table_cell(source, id, index);
            nothing[index].is_set = left[index].is_set;
            if (row->parent != NO_ROW)
                left[row->parent * width + index].number -= left[id * width + index].number;
        }
        if (row->parent != NO_ROW) {
            weights[row->parent] -= row->weight;
            continue;
        }
        function_rows[id] = conversion_add_row(work, NO_ROW, row->weight, id, NULL);
        table_set_text(work->table, 1, NULL);
    }
    SCOPED(vector) u32_vector callers = {0};
    for (uint32_t id = 0; id < count; id++) {
        uint32_t at = id;
        for (; weights[id] && source->rows.items[at].depth; at = source->rows.items[at].parent)
            vector_push(&callers, at);
        const struct cell *costs = left + id * width;
        for (uint32_t parent = function_rows[at]; callers.count; costs = nothing) {
            parent = conversion_add_row(work, parent, weights[id], callers.items[--callers.count],
                                        costs);
            table_set_text(work->table, 0, NULL);
        }
    }
}

typedef void table_layout(struct conversion *work, struct vtune_table *out);

static const struct shape {
    const char *kind;
    table_layout *lay_out, *lay_out_difference;
} shapes[] = {
    {"hotspots", lay_out_groups, lay_out_group_differences},
    {"hw-events", lay_out_groups, lay_out_group_differences},
    {"top-down", lay_out_top_down, lay_out_call_differences},
    {"callstacks", lay_out_callstacks, lay_out_call_differences},
    {"source", lay_out_listing, NULL},
    {"assembly", lay_out_listing, NULL},
};

static const struct shape *shape_of(const struct report_kind *kind)
{
    FOR_EACH_IN_ARRAY (shape, shapes)
        if (text_equal(shape->kind, kind->name))
            return shape;
    return NULL;
}

bool vtune_has_layout(const struct report_kind *kind)
{
    return shape_of(kind) || kind->is_summary || kind->make == report_gprof_cc;
}

bool vtune_has_difference_layout(const struct report_kind *kind)
{
    return shape_of(kind) && shape_of(kind)->lay_out_difference;
}

struct error *vtune_table_make(const struct vtune_layout *layout, struct table *source,
                               struct vtune_table *out)
{
    struct conversion work = {layout, layout->question->view, source, .table = &out->table};
    const struct shape *shape = shape_of(layout->kind);
    (layout->comparison ? shape->lay_out_difference : shape->lay_out)(&work, out);
    vector_free(&work.origins);
    return vtune_table_arrange(layout, out);
}

void vtune_table_cleanup(struct vtune_table *table)
{
    table_cleanup(&table->table);
}
