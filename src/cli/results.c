#include "cli/actions.h"
#include "cli/reading.h"
#include "cli/table_text.h"
#include "cli/vocabulary.h"
#include "formats/report_data.h"

#include "os/file.h"
#include "query/arrange.h"
#include "query/choice.h"
#include "result/manage.h"
#include "result/names.h"

#include <time.h>

static const char *date_of(const struct result *result, const char *format, struct arena *arena)
{
    time_t seconds = (time_t)(result_created_ns(result) / NS_PER_SECOND);
    struct tm local;
    char text[64];
    return seconds && localtime_r(&seconds, &local) && strftime(text, sizeof text, format, &local)
               ? arena_text(arena, text)
               : NULL;
}

static void fill_table(struct table *table, const result_list *results)
{
    table->is_listing = true;
    size_t name = table_add_column(table, "name", "Result", COLUMN_TEXT, IN_ALL);
    size_t analysis = table_add_column(table, "analysis", "Type", COLUMN_TEXT, IN_ALL);
    size_t shown_date = table_add_column(table, "shown_date", "Date", COLUMN_TEXT, IN_TEXT);
    size_t date = table_add_column(table, "date", "Date", COLUMN_TEXT, IN_DATA);
    size_t target = table_add_column(table, "target", "Target", COLUMN_TEXT, IN_ALL);
    size_t state = table_add_column(table, "state", "State", COLUMN_TEXT, IN_ALL);
    size_t path = table_add_column(table, "path", "Path", COLUMN_TEXT, IN_DATA);
    FOR_EACH (item, results) {
        const struct result *result = *item;
        table_add_row(table, NO_ROW, 0);
        table_set_text(table, name, path_base_name(result->directory));
        table_set_text(table, analysis, result_get(result, "analysis"));
        table_set_text(table, shown_date, date_of(result, "%Y-%m-%d %H:%M", &table->arena));
        table_set_text(table, date, date_of(result, "%Y-%m-%dT%H:%M:%S%z", &table->arena));
        table_set_text(table, target, result_get(result, "target"));
        table_set_text(table, state, result_state(result));
        table_set_text(table, path, result->directory);
    }
}

static struct error *list_results(const struct settings *settings)
{
    enum { TEXT, CSV, JSON };
    size_t format = TEXT;
    TRY(settings_choice(settings, OPTION_FORMAT, table_formats, &format));
    SCOPED(heap) char *location = result_location(settings);
    SCOPED(result_list) result_list results = {0};
    SCOPED(table) struct table table = {0};
    results_list(location, &results);
    fill_table(&table, &results);
    TRY(table_arrange(&table, &(struct arrangement){0}));
    struct console console = console_for(stdout, settings_flag(settings, OPTION_QUIET));
    if (format != TEXT)
        report_write_data(stdout, &(struct report_data){.table = &table, &(warning_list){0}},
                          format == CSV ? ',' : 0);
    else if (results.count)
        table_print(&console, &table);
    else
        complain("there is no result in %s; 'sonde collect' makes one",
                 text_equal(location, ".") ? "this directory" : location);
    return console_close(&console);
}

static struct error *rename_result(const struct result *result, const char *name)
{
    SCOPED(heap) char *parent = path_directory(result->directory);
    SCOPED(heap)
    char *path =
        strchr(name, '/') || text_equal(parent, ".") ? xstrdup(name) : path_join(parent, name);
    if (!*name || *path_base_name(name) == '.')
        return error_usage("'%s' cannot name a result: it would not be listed", name);
    return result_rename(result, path);
}

static struct error *delete_result(const struct result *result)
{
    bool is_gone = false;
    TRY(result_delete(result, &is_gone));
    if (!is_gone)
        complain("the result is deleted, but %s stays, with the files in it that are not Sonde's",
                 result->directory);
    return NULL;
}

struct error *run_results(const struct settings *settings, int *status)
{
    (void)status;
    size_t verb = RESULTS_LIST;
    if (settings->operands.count)
        TRY(CHOOSE("results command", settings->operands.items[0], results_verbs, &verb));
    TRY(settings_expect_operands(settings, 1 + verb));
    if (verb == RESULTS_LIST)
        return list_results(settings);
    if (settings->operands.count <= verb)
        return error_usage("write: sonde results %s",
                           verb == RESULTS_RENAME ? "rename OLD NEW" : "delete NAME");
    SCOPED(heap) char *path = result_named(settings, settings->operands.items[1]);
    SCOPED(result) struct result *result = NULL;
    TRY(result_open_any(path, &result));
    return verb == RESULTS_RENAME ? rename_result(result, settings->operands.items[2])
                                  : delete_result(result);
}
