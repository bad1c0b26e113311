#include "query/table.h"

#include "query/hw_intake.h"

size_t table_add_column(struct table *table, const char *key, const char *title,
                        enum column_type type, unsigned formats)
{
    vector_push(&table->columns, (struct column){.key = key, title, type, formats});
    return table->columns.count - 1;
}

uint32_t table_add_row(struct table *table, uint32_t parent, uint64_t weight)
{
    uint32_t depth = parent == NO_ROW ? 0 : table->rows.items[parent].depth + 1;
    vector_push(&table->rows, (struct row){.parent = parent, depth, weight});
    vector_resize(&table->cells, table->rows.count * table->columns.count);
    return (uint32_t)table->rows.count - 1;
}

void table_cleanup(struct table *table)
{
    vector_free(&table->columns);
    vector_free(&table->rows);
    vector_free(&table->cells);
    vector_free(&table->order);
    metric_set_cleanup(&table->metrics);
    arena_cleanup(&table->arena);
}

static struct cell *last_cell(struct table *table, size_t column)
{
    return table_cell(table, (uint32_t)table->rows.count - 1, column);
}

void table_set_text(struct table *table, size_t column, const char *text)
{
    *last_cell(table, column) = (struct cell){text != NULL, .text = text};
}

void table_set_number(struct table *table, size_t column, uint64_t number)
{
    *last_cell(table, column) = (struct cell){true, .number = number};
}

static void add_cost(struct table *table, const char *prefix, struct column column)
{
    column.key = arena_printf(&table->arena, "%s%s", prefix, column.key);
    vector_push(&table->columns, column);
}

static void add_stall_costs(struct table *table, const struct view *view, const char *prefix,
                            const char *title)
{
    static const struct column columns[STALL_EVENT_COUNT] = {
        [WAIT_TIME] = {.key = "wait_time", "Wait Time", COLUMN_NANOSECONDS},
        [WAIT_COUNT] = {.key = "wait_count", "Waits", COLUMN_COUNT},
        [PREEMPTED_TIME] = {.key = "preempted_time", "Preempted Time", COLUMN_NANOSECONDS},
        [WALL_TIME] = {.key = "wall_time", "Wall Time", COLUMN_NANOSECONDS},
    };
    for (size_t id = 0; view->stalls && id < STALL_EVENT_COUNT; id++)
        add_cost(table, prefix,
                 (struct column){columns[id].key, title ? title : columns[id].title,
                                 columns[id].type,
                                 view->stalls + id == view->weight ? IN_ALL : IN_DATA, FORM_VALUES,
                                 .source = view->stalls + id});
}

struct column_range table_add_costs(struct table *table, const struct view *view,
                                    const char *prefix, const char *title)
{
    size_t first = table->columns.count;
    if (view->time)
        add_cost(table, prefix,
                 (struct column){"cpu_time", title ? title : "CPU Time", COLUMN_NANOSECONDS,
                                 view->time == view->weight ? IN_ALL : IN_DATA, FORM_VALUES,
                                 .source = view->time});
    add_stall_costs(table, view, prefix, title);
    const char *group = arena_printf(&table->arena, "%sevents", prefix);
    for (size_t source = COST_FIRST_EVENT; source < view->costs.width; source++) {
        const char *name = view_event(view, source)->name;
        unsigned formats = source == view->time || view_is_stall_event(view, source) ? IN_JSON
                           : source == view->weight                                  ? IN_ALL
                                                                                     : IN_DATA;
        add_cost(table, "",
                 (struct column){name, title ? title : name, COLUMN_COUNT, formats, FORM_VALUES,
                                 .group = group, source});
    }
    add_cost(table, prefix,
             (struct column){"percent",
                             title ? arena_printf(&table->arena, "%s %%", title) : "Share",
                             COLUMN_PERCENT, *prefix ? IN_DATA : IN_ALL, .form = FORM_PERCENT});
    add_cost(table, prefix,
             (struct column){"samples", title ? title : "Samples", COLUMN_COUNT, IN_DATA,
                             FORM_SAMPLES, .source = COST_SAMPLES});
    return (struct column_range){first, table->columns.count};
}

static struct cell metric_cell(const struct metric_set *set, size_t index, const uint64_t *cost)
{
    struct metric_value value = metric_of_cost(set, &set->metrics.items[index], cost);
    return (struct cell){value.is_known, value.is_uncertain, value.is_flagged, .real = value.value};
}

void table_set_costs(struct table *table, struct column_range columns, const struct view *view,
                     const uint64_t *cost)
{
    for (size_t index = columns.first; index < columns.end; index++) {
        const struct column *column = &table->columns.items[index];
        if (column->form == FORM_PERCENT)
            *last_cell(table, index) = (struct cell){true, .real = view_percent(view, cost)};
        else if (column->type == COLUMN_METRIC)
            *last_cell(table, index) = metric_cell(&table->metrics, column->source, cost);
        else if (column->form == FORM_SAMPLES ? view->has_counts
                                              : view_has_samples_of(view, column->source))
            table_set_number(table, index, cost[column->source]);
    }
}
