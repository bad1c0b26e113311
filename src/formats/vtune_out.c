#include "formats/vtune_out.h"

#define UNKNOWN "[Unknown]"
#define NO_SOURCE SIZE_MAX

/* How a cell comes from the source table's. */
enum derivation {
    AS_IS,
    OR_UNKNOWN,
    SHORT_NAME,
    THREAD_WITH_ID,
    FUNCTION_FILE,
    FUNCTION_START,
    AS_SHARE,
};

struct origin {
    size_t column;
    enum derivation derivation;
};

struct conversion {
    const struct vtune_layout *layout;
    const struct view *view;
    struct table *source, *table;
    VECTOR(struct origin) origins; /* of each new column */
};

static const struct field {
    const char *key, *title;
    enum derivation derivation;
    enum group_key names; /* the grouping that puts it first; KEY_COUNT for none */
} fields[] = {
    {"function", "Function", SHORT_NAME, KEY_FUNCTION},
    {"module", "Module", OR_UNKNOWN, KEY_MODULE},
    {"process", "Process", OR_UNKNOWN, KEY_PROCESS},
    {"thread", "Thread", THREAD_WITH_ID, KEY_THREAD},
    {"tid", "TID", AS_IS, KEY_COUNT},
    {"pid", "PID", AS_IS, KEY_COUNT},
    {"cpuid", "Logical Core", AS_IS, KEY_CPU},
    {"source_file", "Source File", OR_UNKNOWN, KEY_SOURCE_FILE},
    {"source_file", "Source File", OR_UNKNOWN, KEY_SOURCE_LINE},
    {"source_line", "Source Line", AS_IS, KEY_SOURCE_LINE},
    {"source_path", "Source File Path", OR_UNKNOWN, KEY_COUNT},
    {"address", "Address", AS_IS, KEY_ADDRESS},
    {"task", "Task Type", AS_IS, KEY_TASK},
    {"wait_kind", "Sync Object Type", AS_IS, KEY_WAIT_KIND},
    {"wait_object", "Sync Object", AS_IS, KEY_WAIT_OBJECT},
    {"waker", "Woken By", AS_IS, KEY_WAKER},
};

static size_t column_called(const struct table *table, const char *key)
{
    FOR_EACH (column, &table->columns)
        if (column->formats & IN_CSV && text_equal(column->key, key))
            return (size_t)(column - table->columns.items);
    return NO_SOURCE;
}

/* Unless the source lacks it, or it is there already. */
static void add_column(struct conversion *work, const char *title, struct origin origin)
{
    if (origin.column == NO_SOURCE || column_called(work->table, title) != NO_SOURCE)
        return;
    struct column column = work->source->columns.items[origin.column];
    column.key = column.title = title;
    column.formats = IN_ALL;
    column.type = origin.derivation == AS_SHARE         ? COLUMN_PERCENT
                  : origin.derivation == FUNCTION_START ? COLUMN_ADDRESS
                                                        : column.type;
    vector_push(&work->table->columns, column);
    vector_push(&work->origins, origin);
}

static void add_field(struct conversion *work, const char *title, const char *key,
                      enum derivation derivation)
{
    add_column(work, title, (struct origin){column_called(work->source, key), derivation});
}

static void add_function_details(struct conversion *work)
{
    add_field(work, "Module", "module", OR_UNKNOWN);
    add_field(work, "Function (Full)", "function", OR_UNKNOWN);
    add_field(work, "Source File", "function", FUNCTION_FILE);
    add_field(work, "Start Address", "function", FUNCTION_START);
}

/* The title of a column of costs; NULL for one that this report leaves out. */
static const char *cost_title(const struct conversion *work, const struct column *column)
{
    const struct vtune_layout *layout = work->layout;
    const struct view *view = work->view;
    struct arena *arena = &work->table->arena;
    if (layout->arrangement->form == FORM_SAMPLES)
        return column->form == FORM_SAMPLES
                   ? arena_printf(
                         arena, "Hardware Event Sample Count:%s",
                         vtune_event_name(layout, arena, view_event(view, view->weight)->name))
                   : NULL;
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
            add_column(work, arena_printf(&work->table->arena, "%s%s", title, suffix),
                       (struct origin){(size_t)(column - work->source->columns.items),
                                       as_share && column->form == FORM_VALUES ? AS_SHARE : AS_IS});
    }
}

static struct cell text_cell(const char *text)
{
    return (struct cell){true, .text = text && *text ? text : UNKNOWN};
}

/* `cell` stands for the one that the row has in the origin's column. */
static struct cell derive(struct conversion *work, uint32_t row, struct origin origin,
                          struct cell cell)
{
    const struct profile *profile = work->view->profile;
    const struct profile_function *function =
        &profile->functions.items[row == NO_ROW ? 0 : work->source->rows.items[row].function];
    struct arena *arena = &work->table->arena;
    switch (origin.derivation) {
    case OR_UNKNOWN:
        return text_cell(cell.text);
    case SHORT_NAME:
        return text_cell(cell.is_set ? vtune_function_name(arena, cell.text) : NULL);
    case THREAD_WITH_ID: {
        const struct cell *id = table_cell(work->source, row, column_called(work->source, "tid"));
        return text_cell(id->is_set ? arena_printf(arena, "%s (TID: %u)", text_cell(cell.text).text,
                                                   (unsigned)id->number)
                                    : cell.text);
    }
    case FUNCTION_FILE:
        return text_cell(function->file ? path_base_name(profile->files.items[function->file].path)
                                        : NULL);
    case FUNCTION_START:
        return (struct cell){true, .number = function->address};
    case AS_SHARE: {
        size_t index = work->source->columns.items[origin.column].source;
        return (struct cell){cell.is_set,
                             .real = percent_of(cell.number, work->view->total[index])};
    }
    default:
        return cell;
    }
}

/* `row` is the source's, or NO_ROW. `costs` has a cell for each of its columns, or is NULL. */
static uint32_t add_row(struct conversion *work, uint32_t parent, uint64_t weight, uint32_t row,
                        const struct cell *costs)
{
    uint32_t added = table_add_row(work->table, parent, weight);
    for (size_t index = 0; index < work->origins.count; index++) {
        struct origin origin = work->origins.items[index];
        struct cell cell = costs && work->source->columns.items[origin.column].form
                               ? costs[origin.column]
                           : row == NO_ROW ? (struct cell){0}
                                           : *table_cell(work->source, row, origin.column);
        *table_cell(work->table, added, index) = derive(work, row, origin, cell);
    }
    return added;
}

/* The first of them becomes the row after `root`. */
static void copy_rows(struct conversion *work, uint32_t root)
{
    uint32_t first = (uint32_t)work->table->rows.count;
    for (uint32_t id = 0; id < work->source->rows.count; id++) {
        const struct row *row = &work->source->rows.items[id];
        add_row(work, row->parent == NO_ROW ? root : first + row->parent, row->weight, id, NULL);
    }
}

static void lay_out_groups(struct conversion *work, struct vtune_table *out)
{
    enum group_key by_function = KEY_FUNCTION;
    const key_list *asked = &work->layout->question->keys;
    key_list keys = asked->count ? *asked : (key_list){&by_function, 1, 0};
    FOR_EACH (key, &keys)
        FOR_EACH_IN_ARRAY (field, fields)
            if (field->names == *key)
                add_field(work, field->title, field->key, field->derivation);
    out->key_count = work->origins.count;
    add_costs(work, "", "", false);
    if (key_list_has(&keys, KEY_FUNCTION))
        add_function_details(work);
    FOR_EACH_IN_ARRAY (field, fields)
        add_field(work, field->title, field->key, field->derivation);
    copy_rows(work, NO_ROW);
}

static void lay_out_listing(struct conversion *work, struct vtune_table *out)
{
    bool is_assembly = column_called(work->source, "address") != NO_SOURCE;
    add_field(work, "Address", "address", AS_IS);
    add_field(work, "Source Line", "source_line", AS_IS);
    out->key_count = 1;
    add_field(work, is_assembly ? "Assembly" : "Source", "text", AS_IS);
    add_field(work, "Source", "source_text", AS_IS);
    add_costs(work, "total_", ":Total", false);
    add_costs(work, "", ":Self", false);
    add_field(work, "Source File", "source_file", OR_UNKNOWN);
    work->table->is_listing = true;
    copy_rows(work, NO_ROW);
}

static void lay_out_top_down(struct conversion *work, struct vtune_table *out)
{
    const struct vtune_layout *layout = work->layout;
    const struct table *source = work->source;
    add_field(work, "Function Stack", "function", SHORT_NAME);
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
    uint32_t root = add_row(work, NO_ROW, work->view->total[work->view->weight], NO_ROW, costs);
    table_set_text(work->table, 0, "Total");
    copy_rows(work, root);
}

/* Under each function come its whole stacks, a caller a row. A stack's first row has its cost. */
static void lay_out_callstacks(struct conversion *work, struct vtune_table *out)
{
    const struct table *source = work->source;
    size_t width = source->columns.count, count = source->rows.count;
    add_field(work, "Function", "function", SHORT_NAME);
    add_field(work, "Function Stack", "function", SHORT_NAME);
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
        function_rows[id] = add_row(work, NO_ROW, row->weight, id, NULL);
        table_set_text(work->table, 1, NULL);
    }
    SCOPED(vector) u32_vector callers = {0};
    for (uint32_t id = 0; id < count; id++) {
        uint32_t at = id;
        for (; weights[id] && source->rows.items[at].depth; at = source->rows.items[at].parent)
            vector_push(&callers, at);
        const struct cell *costs = left + id * width;
        for (uint32_t parent = function_rows[at]; callers.count; costs = nothing) {
            parent = add_row(work, parent, weights[id], callers.items[--callers.count], costs);
            table_set_text(work->table, 0, NULL);
        }
    }
}

static const struct shape {
    const char *kind;
    void (*lay_out)(struct conversion *work, struct vtune_table *out);
} shapes[] = {
    {"hotspots", lay_out_groups},   {"hw-events", lay_out_groups},
    {"top-down", lay_out_top_down}, {"callstacks", lay_out_callstacks},
    {"source", lay_out_listing},    {"assembly", lay_out_listing},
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

struct error *vtune_table_make(const struct vtune_layout *layout, struct table *source,
                               struct vtune_table *out)
{
    struct conversion work = {layout, layout->question->view, source, .table = &out->table};
    shape_of(layout->kind)->lay_out(&work, out);
    vector_free(&work.origins);
    return vtune_table_arrange(layout, out);
}

void vtune_table_cleanup(struct vtune_table *table)
{
    table_cleanup(&table->table);
}
