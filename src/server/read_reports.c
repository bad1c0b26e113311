/* What the page takes straight from the command line's reports. */
#include "base/io.h"
#include "formats/exporters.h"
#include "formats/finding_data.h"
#include "formats/report_data.h"
#include "formats/table_data.h"
#include "os/parallel.h"
#include "query/arrange.h"
#include "query/choice.h"
#include "query/focus.h"
#include "query/timeline_cells.h"
#include "server/readers.h"
#include "server/sink.h"
#include "symbols/demangle.h"

enum { TITLE_WIDTH = 100 };

struct busy_cpus {
    const struct view *view;
    u64_vector histogram;
};

static void count_busy_cpus(void *context)
{
    struct busy_cpus *cpus = context;
    cpus->histogram = busy_cpu_histogram(cpus->view);
}

struct error *read_summary(struct exchange *exchange, struct desk *desk)
{
    /* The histogram reads every sample, and the rest only the tallies. */
    struct busy_cpus cpus = {.view = &desk->view};
    struct background *counting = background_start(count_busy_cpus, &cpus);
    SCOPED(table) struct table hotspots = {0};
    struct error *error =
        report_make_arranged(report_kinds, &(struct question){.view = &desk->view}, &hotspots);
    SCOPED(json) json_t *run = summary_json(&desk->view, &(warning_list){0});
    json_object_set_new(run, "findings", findings_json(&desk->view, desk->result->directory));
    background_finish(counting);
    SCOPED(vector) u64_vector histogram = cpus.histogram;
    TRY(error);
    json_t *busy = json_array();
    FOR_EACH (time_ns, &histogram)
        json_array_append_new(busy, json_real((double)*time_ns / (double)NS_PER_SECOND));
    SCOPED(json)
    json_t *members = json_pack("{s:O, s:o, s:o, s:o}", "run", run, "busy_cpus", busy, "total",
                                json_cost(&desk->view, desk->view.total), "metrics",
                                json_metric_values(desk_metrics(desk), NULL));
    struct sink sink = {0};
    TRY(sink_open(&sink));
    report_write_object(sink.file, members, "hotspots", &hotspots);
    return sink_reply(&sink, exchange, JSON_TYPE);
}

/* What stands in the way of one listing is part of the answer, since the other may yet be there. */
static void write_listing(FILE *out, struct question question, const char *kind,
                          const struct error *unresolved)
{
    SCOPED(warning_list) warning_list warnings = {0};
    SCOPED(table) struct table table = {0};
    question.warnings = &warnings;
    SCOPED(error)
    struct error *error =
        unresolved ? NULL : report_make(report_kind_named(kind), &question, &table);
    if (!unresolved && !error)
        error = table_arrange(&table, &(struct arrangement){0});
    if (unresolved || error)
        warning_add(&warnings, "%s", (unresolved ? unresolved : error)->message);
    SCOPED(json) json_t *members = json_pack("{s:o}", "concerns", json_concerns(&warnings));
    report_write_object(out, members, "rows", error ? &(struct table){0} : &table);
}

struct error *read_listing(struct exchange *exchange, struct desk *desk)
{
    SCOPED(focus) struct focus focus = {0};
    struct question question = {.view = desk_ordered_view(desk),
                                .function = exchange_text(exchange, "function"),
                                .result_directory = desk->result->directory};
    SCOPED(error) struct error *unresolved = focus_open(&focus, &question);
    SCOPED(heap) char *name = name_shorten(unresolved ? "" : focus.name, TITLE_WIDTH);
    question.resolved = &focus;
    struct sink sink = {0};
    TRY(sink_open(&sink));
    fputs("{\"function\": ", sink.file);
    json_write_text(sink.file, name);
    fputs(", \"source\": ", sink.file);
    write_listing(sink.file, question, "source", unresolved);
    fputs(", \"assembly\": ", sink.file);
    write_listing(sink.file, question, "assembly", unresolved);
    fputs("}", sink.file);
    return sink_reply(&sink, exchange, JSON_TYPE);
}

static struct error *export_report(struct exchange *exchange, struct desk *desk,
                                   const char *kind_name, bool is_json)
{
    size_t kind;
    TRY(CHOOSE("report", kind_name, report_kinds, &kind));
    SCOPED(warning_list) warning_list warnings = {0};
    SCOPED(vector) key_list keys = {0};
    SCOPED(table) struct table table = {0};
    const char *grouping = exchange_text(exchange, "group-by");
    TRY(key_list_parse(&keys, grouping ? grouping : ""));
    warnings_of(desk_ordered_view(desk), desk->result->directory, &warnings);
    SCOPED(view) struct view view;
    TRY(view_open_beside(&view, &desk->view, &desk->selection,
                         report_detail(&report_kinds[kind], &keys)));
    uint64_t limit = report_kinds[kind].row_limit;
    TRY(exchange_number(exchange, "limit", UINT32_MAX, &limit));
    TRY(report_make(&report_kinds[kind],
                    &(struct question){&view, keys, exchange_text(exchange, "function"),
                                       .result_directory = desk->result->directory, &warnings,
                                       .heaviest = (size_t)limit},
                    &table));
    TRY(table_arrange(&table, &(struct arrangement){.limit = (size_t)limit}));
    struct sink sink = {0};
    TRY(sink_open(&sink));
    report_write_data(sink.file,
                      &(struct report_data){report_kinds[kind].is_summary ? &desk->view : NULL,
                                            &table, &warnings, desk->result->directory},
                      is_json ? 0 : ',');
    return sink_reply(&sink, exchange, is_json ? JSON_TYPE : CSV_TYPE);
}

static struct error *export_view(struct exchange *exchange, struct desk *desk,
                                 const struct exporter *exporter)
{
    SCOPED(view) struct view view;
    TRY(view_open_beside(&view, &desk->view, &desk->selection, exporter->detail));
    SCOPED(warning_list) warning_list warnings = {0};
    warnings_of(&view, desk->result->directory, &warnings);
    struct sink sink = {0};
    TRY(sink_open(&sink));
    struct error *error = exporter->write(
        sink.file, &(struct export_source){&view, desk->result->directory, &warnings});
    if (!error && ferror(sink.file))
        error = error_errno("cannot make the reply");
    if (!error)
        return sink_reply(&sink, exchange, exporter->media_type);
    fclose(sink.file);
    free(sink.text);
    return error;
}

struct error *read_export(struct exchange *exchange, struct desk *desk)
{
    static const char *const data_formats[] = {"csv", "json", NULL};
    const char *format = exchange_text(exchange, "format"),
               *kind = exchange_text(exchange, "report");
    size_t index;
    if (!format)
        return error_usage("the parameter 'format' is missing");
    if (kind) {
        TRY(CHOOSE("report format", format, data_formats, &index));
        return export_report(exchange, desk, kind, index);
    }
    TRY(CHOOSE("export format", format, exporters, &index));
    return export_view(exchange, desk, &exporters[index]);
}
