#include "cli/target_lists.h"

#include "cli/table_text.h"
#include "cli/vocabulary.h"
#include "formats/report_data.h"
#include "query/arrange.h"
#include "target/check.h"
#include "target/processes.h"

static struct error *list_processes(struct target *target, struct table *table)
{
    SCOPED(process_list) process_list processes = {0};
    TRY(target_list_processes(target, &processes));
    table->is_listing = true;
    size_t pid = table_add_column(table, "pid", "PID", COLUMN_ID, IN_ALL);
    size_t name = table_add_column(table, "name", "Name", COLUMN_TEXT, IN_ALL);
    size_t user = table_add_column(table, "user", "User", COLUMN_TEXT, IN_ALL);
    size_t threads = table_add_column(table, "threads", "Threads", COLUMN_COUNT, IN_ALL);
    size_t cpu = table_add_column(table, "cpu_time", "CPU Time", COLUMN_NANOSECONDS, IN_ALL);
    size_t command = table_add_column(table, "command", "Command", COLUMN_TEXT, IN_ALL);
    FOR_EACH (process, &processes) {
        table_add_row(table, NO_ROW, 0);
        table_set_number(table, pid, process->pid);
        table_set_text(table, name, arena_text(&table->arena, process->name));
        table_set_text(table, user, arena_text(&table->arena, process->user));
        table_set_number(table, threads, process->thread_count);
        table_set_number(table, cpu, process->cpu_ns);
        table_set_text(table, command, arena_text(&table->arena, process->command));
    }
    return NULL;
}

/* Each line is a name, spaces, and what kind of event that is. */
static struct error *list_events(struct target *target, struct table *table)
{
    SCOPED(string_list) string_list lines = {0};
    TRY(target_list_events(target, &lines));
    table->is_listing = true;
    size_t name = table_add_column(table, "name", "Event", COLUMN_TEXT, IN_ALL);
    size_t kind = table_add_column(table, "kind", "Kind", COLUMN_TEXT, IN_ALL);
    FOR_EACH (line, &lines) {
        const char *gap = strchrnul(*line, ' ');
        table_add_row(table, NO_ROW, 0);
        table_set_text(table, name, arena_printf(&table->arena, "%.*s", (int)(gap - *line), *line));
        table_set_text(table, kind, arena_text(&table->arena, gap + strspn(gap, " ")));
    }
    return NULL;
}

static struct error *print_list(const struct settings *settings, struct target *target,
                                struct error *(*list)(struct target *target, struct table *table))
{
    enum { TEXT, CSV, JSON };
    size_t format = TEXT;
    TRY(settings_choice(settings, OPTION_FORMAT, table_formats, &format));
    SCOPED(table) struct table table = {0};
    TRY(list(target, &table));
    TRY(table_arrange(&table, &(struct arrangement){0}));
    struct console console = console_for(stdout, settings_flag(settings, OPTION_QUIET));
    if (format == TEXT)
        table_print(&console, &table);
    else
        report_write_data(stdout, &(struct report_data){.table = &table, &(warning_list){0}},
                          format == CSV ? ',' : 0);
    return console_close(&console);
}

struct error *print_processes(const struct settings *settings, struct target *target)
{
    return print_list(settings, target, list_processes);
}

struct error *print_target_events(const struct settings *settings, struct target *target)
{
    return print_list(settings, target, list_events);
}
