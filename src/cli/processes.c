#include "cli/processes.h"

#include "cli/table_text.h"
#include "formats/report_data.h"
#include "query/arrange.h"
#include "target/processes.h"

static void fill_table(struct table *table, const process_list *processes)
{
    table->is_listing = true;
    size_t pid = table_add_column(table, "pid", "PID", COLUMN_ID, IN_ALL);
    size_t name = table_add_column(table, "name", "Name", COLUMN_TEXT, IN_ALL);
    size_t user = table_add_column(table, "user", "User", COLUMN_TEXT, IN_ALL);
    size_t threads = table_add_column(table, "threads", "Threads", COLUMN_COUNT, IN_ALL);
    size_t cpu = table_add_column(table, "cpu_time", "CPU Time", COLUMN_NANOSECONDS, IN_ALL);
    size_t command = table_add_column(table, "command", "Command", COLUMN_TEXT, IN_ALL);
    FOR_EACH (process, processes) {
        table_add_row(table, NO_ROW, 0);
        table_set_number(table, pid, process->pid);
        table_set_text(table, name, process->name);
        table_set_text(table, user, process->user);
        table_set_number(table, threads, process->thread_count);
        table_set_number(table, cpu, process->cpu_ns);
        table_set_text(table, command, process->command);
    }
}

struct error *print_processes(const struct settings *settings, struct target *target)
{
    enum { TEXT, CSV, JSON };
    static const char *const formats[] = {"text", "csv", "json", NULL};
    size_t format = TEXT;
    TRY(settings_choice(settings, OPTION_FORMAT, formats, &format));
    SCOPED(process_list) process_list processes = {0};
    SCOPED(table) struct table table = {0};
    TRY(target_list_processes(target, &processes));
    fill_table(&table, &processes);
    TRY(table_arrange(&table, &(struct arrangement){0}));
    struct console console = console_for(stdout, settings_flag(settings, OPTION_QUIET));
    if (format == TEXT)
        table_print(&console, &table);
    else
        report_write_data(stdout, &(struct report_data){NULL, &table, &(warning_list){0}},
                          format == CSV ? ',' : 0);
    return console_close(&console);
}
