#include "cli/vtune_report.h"

#include "cli/vtune.h"
#include "cli/vtune_text.h"

enum { TOP_HOTSPOTS = 5 };

/* VTune's columns have no room for the marks that the ordinary report gives them. */
static void warn_of_uncertain_metrics(const struct table *table)
{
    size_t count = 0;
    for (size_t index = 0; index < table->columns.count; index++)
        FOR_EACH (row, &table->order)
            count +=
                table->columns.items[index].formats && table_cell(table, *row, index)->is_uncertain;
    if (count)
        complain("%zu of these ratios rest on too few samples to be trusted; 'sonde report "
                 "hw-events' marks them",
                 count);
}

static struct error *arrange_summary(const struct arrangement *asked, struct table *functions)
{
    if (asked->columns.count || asked->sort_column || (asked->form && asked->form != FORM_VALUES))
        return error_usage("-report summary has a fixed layout; for -column, -sort-asc, -sort-desc "
                           "and -show-as, use -report hotspots");
    return table_arrange(
        functions, &(struct arrangement){.limit = asked->limit ? asked->limit : TOP_HOTSPOTS});
}

static struct error *print_layout(const struct vtune_layout *layout, struct table *source,
                                  const char *path)
{
    SCOPED(vtune_table) struct vtune_table table = {0}, index = {0};
    bool is_summary = layout->kind->is_summary, is_graph = layout->kind->make == report_gprof_cc;
    TRY(is_summary ? arrange_summary(layout->arrangement, source)
        : is_graph ? vtune_gprof_make(layout, source, &table, &index)
                   : vtune_table_make(layout, source, &table));
    struct console console;
    TRY(console_open(&console, path, true));
    if (string_list_has(&layout->arrangement->columns, "?")) {
        FOR_EACH (column, &table.table.columns)
            console_line(&console, TONE_PLAIN, "%s", column->title);
    } else if (is_summary) {
        vtune_summary_print(console.file, layout, source);
    } else {
        vtune_table_print(console.file, layout, &table);
        warn_of_uncertain_metrics(&table.table);
    }
    if (is_graph && !layout->delimiter)
        vtune_table_print(console.file, layout, &index);
    return console_close(&console);
}

bool vtune_lays_out(const struct report *report, const struct comparison *comparison)
{
    return report->vtune && report->format != FORMAT_JSON &&
           (comparison ? vtune_has_difference_layout : vtune_has_layout)(report->kind);
}

struct error *vtune_report_print(const struct report *report, const struct comparison *comparison,
                                 struct table *source)
{
    struct question question = report->question;
    if (comparison)
        question.view = &comparison->runs.items[0].view;
    struct vtune_layout layout = {report->kind, &question, &report->arrangement,
                                  .wishes = report->vtune->wishes, comparison};
    if (report->format == FORMAT_CSV)
        layout.delimiter = report->delimiter;
    return print_layout(&layout, source, report->path);
}

void vtune_complain_of(const struct report *report, const warning_list *warnings)
{
    FOR_EACH (warning, warnings)
        if (report->kind->is_summary || !warning->is_minor)
            console_warning(&(struct console){.file = stderr}, "sonde:", warning);
}
