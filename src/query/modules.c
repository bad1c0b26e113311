/* Each module that a stack reached: what is known of it, and where that was looked for. */
#include "query/reports.h"

const char *symbol_level_name(uint32_t level)
{
    return level >= SYMBOLS_DEBUG_INFO ? "debug-info"
           : level == SYMBOLS_TABLE    ? "symbol-table"
                                       : "none";
}

struct error *report_modules(const struct question *question, struct table *table)
{
    const struct view *view = question->view;
    const struct profile *profile = view->profile;
    SCOPED(costs) struct costs costs = view_new_costs(view);
    FOR_EACH (tally, &view->tallies)
        costs_add(&costs, profile->locations.items[tally->location].module, view_cost(view, tally));
    table->lists[0] = "tried";
    struct column_range cost = table_add_costs(table, view, "", NULL);
    size_t name = table_add_column(table, "module", "Module", COLUMN_TEXT, IN_ALL);
    size_t symbols = table_add_column(table, "symbols", "Symbols", COLUMN_TEXT, IN_ALL);
    size_t build_id = table_add_column(table, "build_id", "Build ID", COLUMN_TEXT, IN_ALL);
    size_t path = table_add_column(table, "path", "Path", COLUMN_TEXT, IN_DATA);
    size_t verdict = table_add_column(table, "verdict", "Verdict", COLUMN_TEXT, IN_DATA);
    for (size_t id = 1; id < profile->modules.count; id++) {
        const struct profile_module *module = &profile->modules.items[id];
        table_add_row(table, NO_ROW, costs_row(&costs, id)[view->weight]);
        table_set_costs(table, cost, view, costs_row(&costs, id));
        table_set_text(table, name, module->name);
        table_set_text(table, symbols, symbol_level_name(module->symbols));
        table_set_text(table, build_id, *module->identity ? module->identity : NULL);
        table_set_text(table, path, module->path);
    }
    FOR_EACH (attempt, &profile->attempts) {
        if (!attempt->module)
            continue;
        table_add_row(table, attempt->module - 1, 0);
        vector_last(&table->rows)->list = 1;
        vector_last(&table->rows)->note =
            arena_printf(&table->arena, "    %s: %s", attempt->path, attempt->verdict);
        table_set_text(table, name, profile->modules.items[attempt->module].name);
        table_set_text(table, path, attempt->path);
        table_set_text(table, verdict, attempt->verdict);
    }
    return NULL;
}
