#include "cli/compare.h"

#include "cli/actions.h"
#include "cli/compare_text.h"
#include "cli/table_text.h"
#include "cli/vtune_report.h"
#include "formats/comparison_data.h"
#include "formats/report_data.h"
#include "formats/table_data.h"
#include "query/comparable.h"

#include <math.h>

struct side_reading {
    struct reading reading;
    enum side side;
};

typedef VECTOR(struct side_reading) side_readings;

static void side_readings_cleanup(side_readings *readings)
{
    FOR_EACH (item, readings)
        reading_cleanup(&item->reading);
    vector_free(readings);
}

bool comparison_is_asked(const struct settings *settings)
{
    const string_list *given = settings->given;
    return given[OPTION_RESULT_DIR].count > 1 || given[OPTION_BASELINE].count ||
           given[OPTION_CANDIDATE].count || given[OPTION_FAIL_ON_REGRESSION].count ||
           given[OPTION_ALLOW_INCOMPLETE].count;
}

/* The lists are borrowed from the settings. */
static struct error *read_sides(const struct settings *settings, string_list *names)
{
    const string_list *results = &settings->given[OPTION_RESULT_DIR];
    if (results->count &&
        (settings->given[OPTION_BASELINE].count || settings->given[OPTION_CANDIDATE].count))
        return error_usage("name the results to compare with two -r, or with --baseline and "
                           "--candidate, but not both ways");
    if (results->count > SIDE_COUNT)
        return error_usage("-r was given %zu times, but a comparison has two sides; for several "
                           "runs a side, repeat --baseline and --candidate",
                           results->count);
    for (size_t side = 0; side < SIDE_COUNT; side++) {
        names[side] = results->count == SIDE_COUNT
                          ? (string_list){results->items + side, 1, 0}
                          : settings->values[side == BASELINE ? OPTION_BASELINE : OPTION_CANDIDATE];
        if (!names[side].count || results->count == 1)
            return error_usage("a comparison needs two sides: -r BASELINE -r CANDIDATE, or "
                               "--baseline RESULT and --candidate RESULT");
    }
    return NULL;
}

/* Infinite if there is no gate. */
static struct error *read_threshold(const struct settings *settings, const struct report *report,
                                    double *percent)
{
    const char *text = settings_text(settings, OPTION_FAIL_ON_REGRESSION);
    *percent = INFINITY;
    if (!text)
        return NULL;
    char *end;
    *percent = strtod(text, &end);
    if (end == text || (size_t)(end - text) != strspn(text, "0123456789.") ||
        (*end && !text_equal(end, "%")) || !isfinite(*percent))
        return error_usage("--fail-on-regression takes a percentage such as 10 or 2.5, not '%s'",
                           text);
    if (settings_flag(settings, OPTION_ALLOW_INCOMPLETE))
        return error_usage("--fail-on-regression does not go with --allow-incomplete: a crash "
                           "would pass as a speed-up");
    if (report->kind->make == report_tasks)
        return error_usage("--fail-on-regression judges the cost of functions, not the length of "
                           "tasks; use it on hotspots, with --filter task=NAME");
    return NULL;
}

/* All are found before any is finalized, which may take long. */
static struct error *load_sides(const struct settings *settings, const struct report *report,
                                side_readings *readings)
{
    string_list names[SIDE_COUNT] = {0};
    TRY(read_sides(settings, names));
    for (enum side side = BASELINE; side < SIDE_COUNT; side++) {
        FOR_EACH (name, &names[side]) {
            vector_push(readings, (struct side_reading){
                                      {.selection.preferred_event = report->kind->event}, side});
            TRY(reading_find_named(&vector_last(readings)->reading, settings, *name));
        }
    }
    FOR_EACH (item, readings) {
        struct error *error =
            reading_load_profile(&item->reading, settings, (struct finalize_options){0});
        if (error)
            return comparison_refuse(error_wrap(error, "%s", item->reading.result->directory));
    }
    return NULL;
}

/* A function or a module that was only renamed would otherwise pass as a speed-up. */
static struct error *check_filters(const struct comparison *comparison)
{
    FOR_EACH (run, &comparison->runs)
        if (!run->view.tallies.count)
            return comparison_refuse(error_new("no sample of %s passes the filters; to take a name "
                                               "from each side, repeat --filter",
                                               run->name));
    return NULL;
}

static void write_comparison(const struct console *console, const struct report *report,
                             const struct comparison *comparison, const struct verdict *verdict,
                             const struct table *table)
{
    if (report->format == FORMAT_JSON) {
        SCOPED(json) json_t *members = comparison_json(comparison, verdict);
        report_write_object(console->file, members, "rows", table);
    } else if (report->format == FORMAT_CSV) {
        table_write_csv(console->file, table, report->delimiter);
    } else {
        comparison_print_heading(console, comparison, verdict);
        table_print(console, table);
        if (table->omitted_rows && !report->has_limit)
            console_line(console, TONE_FAINT, "... and %s smaller changes; --limit 0 shows all",
                         figure_count(table->omitted_rows).text);
        verdict_print(console, comparison, verdict);
    }
}

static struct error *print_comparison(struct report *report, struct comparison *comparison,
                                      const struct verdict *verdict)
{
    SCOPED(table) struct table table = {0};
    comparison->heaviest = report_heaviest(report, comparison);
    TRY(comparison_table(comparison, report->kind, &report->question.keys, &table));
    if (vtune_lays_out(report, comparison))
        return vtune_report_print(report, comparison, &table);
    TRY(report_arrange(report, &table));
    struct console console;
    TRY(console_open(&console, report->path, report->is_quiet));
    write_comparison(&console, report, comparison, verdict, &table);
    return console_close(&console);
}

struct error *run_comparison(struct report *report, const struct settings *settings, int *status)
{
    double threshold_percent;
    TRY(comparison_check_kind(report->kind));
    TRY(read_threshold(settings, report, &threshold_percent));
    SCOPED(side_readings) side_readings readings = {0};
    TRY(load_sides(settings, report, &readings));
    SCOPED(comparison)
    struct comparison comparison = {.allows_incomplete =
                                        settings_flag(settings, OPTION_ALLOW_INCOMPLETE)};
    FOR_EACH (item, &readings)
        comparison_add(&comparison, item->side, item->reading.profile,
                       item->reading.result->directory);
    TRY(comparison_open(&comparison, &readings.items->reading.selection,
                        report_detail(report->kind, &report->question.keys)));
    if (isfinite(threshold_percent))
        TRY(check_filters(&comparison));
    SCOPED(verdict) struct verdict verdict = verdict_of(&comparison, threshold_percent);
    TRY(print_comparison(report, &comparison, &verdict));
    complain_of(&comparison.warnings);
    verdict_complain(&comparison, &verdict);
    *status = verdict.is_regression ? STATUS_REGRESSION : 0;
    return NULL;
}
