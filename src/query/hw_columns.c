#include "query/hw_columns.h"

enum { DISPENSABLE_METRIC = 1, DISPENSABLE_COUNT };

/* The whole CPU's figure stands for those of its kinds of core. */
static bool is_metric_shown(const struct metric_set *set, const struct metric *metric,
                            enum event_display display)
{
    if (metric->pmu && metric_find(set, metric->kind->key))
        return false;
    return display == SHOW_ALL_EVENTS || text_equal(metric->kind->key, "cpi");
}

static void add_metrics(struct table *table, enum event_display display)
{
    static const char group[] = "metrics";
    const struct metric_set *set = &table->metrics;
    FOR_EACH (metric, &set->metrics) {
        const char *heading = metric->kind->heading;
        vector_push(
            &table->columns,
            (struct column){metric->key,
                            metric->pmu ? arena_printf(&table->arena, "%s/%s", metric->pmu, heading)
                                        : heading,
                            COLUMN_METRIC, is_metric_shown(set, metric, display) ? IN_ALL : IN_DATA,
                            .group = group, (size_t)(metric - set->metrics.items),
                            metric == set->metrics.items ? 0 : DISPENSABLE_METRIC});
    }
}

static void show_events(struct table *table, struct column_range costs, const struct view *view,
                        enum event_display display)
{
    /* General exploration has more events than a line holds, and its metrics say what they mean. */
    bool shows_all = display == SHOW_ALL_EVENTS && !*profile_property(view->profile, "cpu_cores");
    bool has_cpi = metric_find(&table->metrics, "cpi");
    size_t hidden = 0;
    for (size_t index = costs.first; index < costs.end; index++) {
        struct column *column = &table->columns.items[index];
        if (column->form != FORM_VALUES || !(column->formats & IN_CSV) ||
            column->source == view->weight || view_is_stall_event(view, column->source))
            continue;
        bool is_time = column->source == view->time;
        bool is_of_cpi =
            text_equal(column->key, "cycles") || text_equal(column->key, "instructions");
        if (shows_all || (has_cpi && is_of_cpi) ||
            (has_cpi && is_time && display == SHOW_CPI && !table->is_listing)) {
            column->formats = IN_ALL;
            column->title = is_time ? "CPU Time" : column->key;
            column->dispensability = shows_all ? 0 : DISPENSABLE_COUNT;
        } else {
            hidden += !is_time;
        }
    }
    if (hidden && display == SHOW_ALL_EVENTS)
        table->footnote = arena_printf(&table->arena,
                                       "The other %zu events are in --format csv and json, and "
                                       "--column shows any of them",
                                       hidden);
}

struct column_range table_add_own_costs(struct table *table, const struct view *view,
                                        const char *title, enum event_display display)
{
    struct column_range costs = table_add_costs(table, view, "", title);
    table->metrics = metric_set_of(view);
    show_events(table, costs, view, display);
    add_metrics(table, display);
    return (struct column_range){costs.first, table->columns.count};
}
