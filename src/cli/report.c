#include "cli/report.h"

#include "cli/actions.h"
#include "cli/compare.h"
#include "cli/summary_text.h"
#include "cli/table_text.h"
#include "cli/vocabulary.h"
#include "cli/vtune_report.h"
#include "formats/report_data.h"

#include "query/choice.h"

enum { TERMINAL_ROWS = 40, TERMINAL_ROWS_WITH_DETAILS = 10 };

static void report_cleanup(struct report *report)
{
    vector_free(&report->question.keys);
    string_list_cleanup(&report->arrangement.columns);
}

static struct error *read_delimiter(const struct settings *settings, char *delimiter)
{
    const char *text = settings_text(settings, OPTION_CSV_DELIMITER);
    size_t index = 0;
    bool is_character = text && !text[1] && !strchr("\"\r\n.", *text);
    if (!is_character)
        TRY(settings_choice(settings, OPTION_CSV_DELIMITER, csv_delimiters, &index));
    *delimiter = *(is_character ? text : &",;:\t"[index]);
    return NULL;
}

static struct error *read_arrangement(const struct settings *settings,
                                      struct arrangement *arrangement)
{
    const char *rising = settings_text(settings, OPTION_SORT_ASC),
               *falling = settings_text(settings, OPTION_SORT_DESC);
    if (rising && falling)
        return error_usage("give --sort-asc or --sort-desc, not both");
    arrangement->sort_column = rising ? rising : falling;
    arrangement->is_ascending = rising;
    uint64_t limit = 0;
    TRY(settings_number(settings, OPTION_LIMIT, &limit));
    arrangement->limit = (size_t)limit;
    size_t form = SIZE_MAX;
    TRY(settings_choice(settings, OPTION_SHOW_AS, cost_forms, &form));
    arrangement->form = form == SIZE_MAX ? FORM_NONE : (enum cost_form)(FORM_SAMPLES + form);
    FOR_EACH (names, &settings->values[OPTION_COLUMN])
        string_list_split(&arrangement->columns, *names, ",");
    return NULL;
}

static struct error *read_options(const struct settings *settings, struct report *report)
{
    size_t kind = 0;
    if (settings->operands.count)
        TRY(CHOOSE("report", settings->operands.items[0], report_kinds, &kind));
    report->kind = &report_kinds[kind];
    TRY(settings_expect_operands(settings, 1));
    TRY(settings_choice(settings, OPTION_FORMAT, table_formats, &report->format));
    TRY(read_delimiter(settings, &report->delimiter));
    TRY(read_arrangement(settings, &report->arrangement));
    FOR_EACH (keys, &settings->values[OPTION_GROUP_BY])
        TRY(key_list_parse(&report->question.keys, *keys));
    if (settings->given[OPTION_GROUP_BY].count && !report->kind->takes_groups)
        return error_usage("the %s report has a grouping of its own; --group-by is for 'sonde "
                           "report hotspots', and --filter for any",
                           report->kind->name);
    if (!report->question.keys.count && report->kind->text_keys && report->format == FORMAT_TEXT)
        TRY(key_list_parse(&report->question.keys, report->kind->text_keys));
    report->question.function = settings_text(settings, OPTION_FUNCTION);
    report->question.interleaves =
        report->kind->lists_function && settings_flag(settings, OPTION_INTERLEAVE);
    if ((settings->given[OPTION_FUNCTION].count || settings->given[OPTION_INTERLEAVE].count) &&
        !report->kind->lists_function)
        return error_usage("--function and --interleave are for the source and assembly reports; "
                           "the others take --filter function=NAME");
    report->vtune = settings->vtune;
    report->has_limit = settings_text(settings, OPTION_LIMIT);
    report->path = settings_text(settings, OPTION_OUTPUT);
    report->is_quiet = settings_flag(settings, OPTION_QUIET);
    return NULL;
}

static size_t limit_of(const struct report *report, bool is_listing, bool has_details)
{
    if (report->has_limit)
        return report->arrangement.limit;
    if (report->kind->row_limit)
        return report->kind->row_limit;
    bool is_on_screen =
        report->format == FORMAT_TEXT && !report->path && console_for(stdout, true).width;
    return !is_on_screen || is_listing ? 0
           : has_details               ? TERMINAL_ROWS_WITH_DETAILS
                                       : TERMINAL_ROWS;
}

size_t report_heaviest(const struct report *report, const struct comparison *comparison)
{
    return vtune_lays_out(report, comparison) ||
                   (report->arrangement.sort_column && !report->kind->is_tree)
               ? 0
               : limit_of(report, false, false);
}

struct error *report_arrange(struct report *report, struct table *table)
{
    report->arrangement.limit = limit_of(report, table->is_listing, table->lists[1]);
    return table_arrange(table, &report->arrangement);
}

static void write_report(const struct console *console, const struct report *report,
                         const struct reading *reading, const struct table *table)
{
    bool is_summary = report->kind->is_summary;
    struct report_data data = {is_summary ? &reading->view : NULL, table, &reading->warnings,
                               reading->result->directory};
    if (report->format != FORMAT_TEXT)
        report_write_data(console->file, &data,
                          report->format == FORMAT_CSV ? report->delimiter : 0);
    else if (is_summary)
        summary_print(console, &reading->view, table, &reading->warnings,
                      reading->result->directory);
    else
        table_print(console, table);
    if (table->omitted_rows && !report->has_limit && !is_summary)
        console_line(console, TONE_FAINT, "... and %s%s lighter rows; --limit 0 shows all",
                     table->omits_more ? "at least " : "", figure_count(table->omitted_rows).text);
}

static struct error *print_report(struct report *report, struct reading *reading)
{
    SCOPED(table) struct table table = {0};
    report->question.view = &reading->view;
    report->question.result_directory = reading->result->directory;
    report->question.warnings = &reading->warnings;
    report->question.heaviest = report_heaviest(report, NULL);
    TRY(report_make(report->kind, &report->question, &table));
    if (vtune_lays_out(report, NULL)) {
        TRY(vtune_report_print(report, NULL, &table));
        vtune_complain_of(report, &reading->warnings);
        return NULL;
    }
    TRY(report_arrange(report, &table));
    struct console console;
    TRY(console_open(&console, report->path, report->is_quiet));
    write_report(&console, report, reading, &table);
    TRY(console_close(&console));
    if (!report->kind->is_summary)
        complain_of(&reading->warnings);
    return NULL;
}

struct error *report_outcome(struct reading *reading, const struct settings *settings)
{
    if (settings->front) /* the page opens the result itself */
        return NULL;
    struct report summary = {.kind = report_kinds,
                             .is_quiet = settings_flag(settings, OPTION_QUIET),
                             .vtune = settings->vtune};
    if (settings_flag(settings, OPTION_SUMMARY))
        return print_report(&summary, reading);
    complain_of(&reading->warnings);
    return NULL;
}

struct error *run_report(const struct settings *settings, int *status)
{
    SCOPED(report) struct report report = {0};
    SCOPED(reading) struct reading reading = {0};
    TRY(read_options(settings, &report));
    if (comparison_is_asked(settings))
        return run_comparison(&report, settings, status);
    reading.detail = report_detail(report.kind, &report.question.keys);
    reading.selection.preferred_event = report.kind->event;
    TRY(reading_find(&reading, settings));
    TRY(reading_load(&reading, settings,
                     (struct finalize_options){.needs_source = report.kind->lists_function}));
    return print_report(&report, &reading);
}
