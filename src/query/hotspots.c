/* The flat report: self cost by any keys. */
#include "query/hw_columns.h"
#include "query/key_columns.h"
#include "query/keys.h"
#include "query/podium.h"
#include "query/reports.h"

static void add_group_row(struct table *table, const struct view *view,
                          const struct key_layout *layout, const struct group *group,
                          const uint64_t *cost)
{
    uint32_t row = table_add_row(table, NO_ROW, cost[view->weight]);
    key_layout_fill(table, row, layout, view->profile, group);
}

/* After the columns of the cost. */
static void add_groups(const struct question *question, struct table *table,
                       struct column_range costs)
{
    const struct view *view = question->view;
    enum group_key by_function = KEY_FUNCTION;
    key_list keys = question->keys.count ? question->keys : (key_list){&by_function, 1, 0};
    struct key_layout layout = key_layout_of(table, &keys);
    SCOPED(grouping) struct grouping grouping = grouping_of(view, keys.items, keys.count);
    SCOPED(podium) struct podium podium = {.limit = question->heaviest};
    for (size_t group = 0; group < grouping.groups.count; group++)
        podium_offer(&podium, costs_at(&grouping.costs, group)[view->weight]);
    for (size_t group = 0; group < grouping.groups.count; group++) {
        const uint64_t *cost = costs_at(&grouping.costs, group);
        if (!podium_admits(&podium, cost[view->weight]))
            continue;
        add_group_row(table, view, &layout, &grouping.groups.items[group], cost);
        table_set_costs(table, costs, view, cost);
    }
    table->omitted_rows += podium.refused;
}

struct error *report_hotspots(const struct question *question, struct table *table)
{
    add_groups(question, table, table_add_own_costs(table, question->view, NULL, SHOW_CPI));
    return NULL;
}

struct error *report_hw_events(const struct question *question, struct table *table)
{
    add_groups(question, table, table_add_own_costs(table, question->view, NULL, SHOW_ALL_EVENTS));
    return NULL;
}

struct error *report_top_functions(const struct question *question, struct table *table)
{
    const struct view *view = question->view;
    static const enum group_key keys[] = {KEY_FUNCTION, KEY_SOURCE_LINE};
    static const enum key_field shown[] = {FIELD_FUNCTION, FIELD_MODULE, FIELD_FILE,
                                           FIELD_LINE,     FIELD_PLACE,  FIELD_END};
    struct column_range costs = table_add_own_costs(table, view, NULL, SHOW_CPI);
    struct key_layout layout = {0};
    key_layout_add(table, &layout, shown);
    table->columns.items[layout.columns[FIELD_FILE]].formats = IN_DATA;
    table->columns.items[layout.columns[FIELD_PLACE]].title = "Hottest Line";
    SCOPED(grouping)
    struct grouping functions = grouping_of(view, keys, 1), lines = grouping_of(view, keys, 2);
    SCOPED(map) struct map hottest = {0}; /* from a function to a line's group, plus one */
    for (size_t line = 0; line < lines.groups.count; line++) {
        uint64_t function = key_id(view->profile, lines.groups.items[line].tally, KEY_FUNCTION);
        uint64_t best = map_get(&hottest, function);
        if (!best || costs_row(&lines.costs, line)[view->weight] >
                         costs_row(&lines.costs, best - 1)[view->weight])
            map_put(&hottest, function, line + 1);
    }
    for (size_t group = 0; group < functions.groups.count; group++) {
        uint64_t function =
            key_id(view->profile, functions.groups.items[group].tally, KEY_FUNCTION);
        const uint64_t *cost = costs_row(&functions.costs, group);
        add_group_row(table, view, &layout, &lines.groups.items[map_get(&hottest, function) - 1],
                      cost);
        table_set_costs(table, costs, view, cost);
    }
    return NULL;
}
