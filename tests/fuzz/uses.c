/* What a user would do next with an input that was accepted. */
#include "fuzz.h"

#include "finalize/finalize.h"
#include "formats/exporters.h"
#include "formats/import.h"
#include "formats/report_data.h"
#include "query/arrange.h"
#include "query/reports.h"

static const char *const groupings[] = {
    "",     "thread,function",       "process,cpuid",         "source-file,source-line",
    "task", "address,module,thread", "wait-kind,wait-object", "waker"};

/* Takes the next few of the choice's bits. */
static size_t choose(uint64_t *choice, size_t count)
{
    size_t chosen = *choice % count;
    *choice /= count;
    return chosen;
}

static void make_report(const struct profile *profile, struct selection selection,
                        const struct report_kind *kind, uint64_t choice)
{
    SCOPED(warning_list) warning_list warnings = {0};
    SCOPED(view) struct view view = {0};
    SCOPED(table) struct table table = {0};
    SCOPED(vector) key_list keys = {0};
    const char *grouping = groupings[choose(&choice, COUNT_OF(groupings))];
    if (kind->takes_groups && *grouping)
        require_success(key_list_parse(&keys, grouping));
    size_t function = choose(&choice, profile->functions.count);
    struct question question = {
        &view, keys, kind->lists_function ? profile->functions.items[function].name : NULL,
        .result_directory = "result", .warnings = &warnings};
    selection.preferred_event = kind->event;
    if (!succeeded(view_open(&view, profile, &selection, BY_EVERYTHING)))
        return;
    warnings_of(&view, "result", &warnings);
    if (succeeded(report_make_arranged(kind, &question, &table)))
        report_write_data(
            stdout,
            &(struct report_data){kind->is_summary ? &view : NULL, &table, &warnings, "result"},
            choose(&choice, 2) ? ',' : 0);
}

static void make_export(const struct profile *profile, const struct selection *selection,
                        const struct exporter *exporter)
{
    SCOPED(warning_list) warning_list warnings = {0};
    SCOPED(view) struct view view = {0};
    if (succeeded(view_open(&view, profile, selection, exporter->detail)))
        succeeded(exporter->write(stdout, &(struct export_source){&view, "result", &warnings}));
}

void use_profile(const struct profile *profile, struct bytes input)
{
    uint64_t choice = hash_u64(hash_bytes(input));
    struct selection selection = {.stack_mode = (enum stack_mode)choose(&choice, 3)};
    selection.hides_inlines = !choose(&choice, 4);
    selection.shows_wakers = !choose(&choice, 8);
    size_t report_count = 0, export_count = 0;
    while (report_kinds[report_count].name)
        report_count++;
    while (exporters[export_count].name)
        export_count++;
    size_t report = choose(&choice, report_count), export = choose(&choice, export_count);
    bool makes_all = is_one_in(input, 64);
    for (size_t at = 0; at < report_count; at++)
        if (makes_all || at == report)
            make_report(profile, selection, &report_kinds[at], choice);
    for (size_t at = 0; at < export_count; at++)
        if (makes_all || at == export)
            make_export(profile, &selection, &exporters[at]);
}

/* Text is laid out by the command line alone. */
static void print_reports(const char *directory, struct bytes input)
{
    static char *const commands[][2] = {{"report", "summary"},   {"report", "top-down"},
                                        {"report", "waits"},     {"report", "hw-events"},
                                        {"-report", "summary"},  {"-report", "gprof-cc"},
                                        {"-report", "hotspots"}, {"report", "tasks"}};
    char *const *command = commands[hash_u64(hash_bytes(input)) % COUNT_OF(commands)];
    sonde_main(5, (char *[]){"sonde", command[0], command[1], "-r", (char *)directory, NULL});
}

bool use_result(const char *directory, struct bytes input)
{
    SCOPED(result) struct result *result = NULL;
    SCOPED(profile) struct profile *profile = NULL;
    if (!succeeded(result_open(directory, &result)) ||
        !succeeded(result_profile(result, &(struct finalize_options){0}, &profile)))
        return false;
    use_profile(profile, input);
    if (is_one_in(input, 8))
        print_reports(directory, input);
    return true;
}

bool use_file(struct bytes file, struct bytes input)
{
    SCOPED(new_directory) struct new_directory directory = {0};
    SCOPED(result) struct result *result = NULL;
    write_file("input", file);
    return succeeded(import_result(
               &(struct import_options){.source = "input", .result_template = "result"}, &directory,
               &result)) &&
           use_result(directory.path, input);
}
