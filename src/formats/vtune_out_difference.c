/* VTune's difference is the first result less the second: the opposite of Sonde's own. */
#include "formats/vtune_conversion.h"
#include "query/difference_columns.h"

static void add_three(struct conversion *work, const char *title, size_t first, size_t second)
{
    const struct {
        const char *name;
        struct origin origin;
    } parts[] = {{"Result 1", {first, .derivation = AS_IS}},
                 {"Result 2", {second, .derivation = AS_IS}},
                 {"Difference", {first, LESS_OTHER, second}}};
    FOR_EACH_IN_ARRAY (part, parts) {
        conversion_add_column(work, arena_printf(&work->table->arena, "%s:%s", part->name, title),
                              part->origin);
        vector_last(&work->table->columns)->form = FORM_VALUES;
    }
}

static void add_weight(struct conversion *work, const char *prefix, const char *suffix)
{
    struct arena *arena = &work->table->arena;
    enum cost_form form = work->layout->arrangement->form;
    const char *ending = form == FORM_SAMPLES ? "_samples" : form == FORM_PERCENT ? "_percent" : "";
    const char *title = form == FORM_SAMPLES
                            ? vtune_samples_title(work->layout, arena)
                            : vtune_cost_title(work->layout, arena, work->view->weight);
    size_t first = column_called(work->source, arena_printf(arena, "%sbaseline%s", prefix, ending));
    add_three(work, arena_printf(arena, "%s%s", title, suffix), first, first + CANDIDATE);
}

static bool is_in_group(const struct column *column, const char *group)
{
    return column->group && text_equal(column->group, group);
}

/* Only the table of hw-events has them. */
static void add_events(struct conversion *work)
{
    struct arena *arena = &work->table->arena;
    const struct column *columns = work->source->columns.items;
    FOR_EACH (first, &work->source->columns)
        FOR_EACH (second, &work->source->columns)
            if (is_in_group(first, "baseline_events") && is_in_group(second, "candidate_events") &&
                text_equal(first->key, second->key))
                add_three(work,
                          arena_printf(arena, "Hardware Event Count:%s",
                                       vtune_event_name(work->layout, arena, first->key)),
                          (size_t)(first - columns), (size_t)(second - columns));
}

void lay_out_group_differences(struct conversion *work, struct vtune_table *out)
{
    bool has_function = conversion_add_keys(work);
    out->key_count = work->origins.count;
    conversion_add_field(work, "Module", "module", OR_UNKNOWN);
    if (work->layout->arrangement->form == FORM_NONE ||
        work->layout->arrangement->form == FORM_VALUES)
        add_events(work);
    add_weight(work, "", "");
    if (has_function)
        conversion_add_field(work, "Function (Full)", "function", OR_UNKNOWN);
    conversion_add_context(work);
    conversion_add_field(work, "Significant", "significant", AS_IS);
    conversion_copy_rows(work, NO_ROW);
}

/* The source's rows are made from its tree, which has the root that they leave out. */
static uint32_t add_total(struct conversion *work, size_t self)
{
    SCOPED(difference_tree) struct difference_tree tree;
    difference_tree_open(&tree, work->layout->comparison, false);
    const struct difference_call *root = tree.calls.items;
    struct table *source = work->source;
    uint32_t row = table_add_row(source, NO_ROW, 0);
    table_set_difference(source, 0, &root->total, root->total.costs);
    table_set_difference(source, self, &root->self, root->total.costs);
    uint32_t added = conversion_add_row(work, NO_ROW, 0, row, NULL);
    table_set_text(work->table, 0, "Total");
    source->rows.count--;
    source->cells.count -= source->columns.count;
    return added;
}

void lay_out_call_differences(struct conversion *work, struct vtune_table *out)
{
    size_t self = column_called(work->source, "self_baseline");
    bool is_top_down = self != NO_SOURCE;
    conversion_add_field(work, "Function Stack", "function", SHORT_NAME);
    out->key_count = 1;
    out->is_indented = true;
    add_weight(work, "", is_top_down ? ":Total" : "");
    if (is_top_down)
        add_weight(work, "self_", ":Self");
    conversion_add_field(work, "Module", "module", OR_UNKNOWN);
    conversion_add_field(work, "Function (Full)", "function", OR_UNKNOWN);
    conversion_add_field(work, "Significant", "significant", AS_IS);
    conversion_copy_rows(work, is_top_down ? add_total(work, self) : NO_ROW);
}
