#include "formats/report_data.h"

#include "base/io.h"
#include "formats/finding_data.h"
#include "formats/table_data.h"
#include "formats/wait_data.h"
#include "profile/lacks.h"
#include "query/summary.h"
#include "result/result.h"
#include "unwind/unwinder.h"

/* Enough digits for nanoseconds of a day, and no more than a double holds. */
#define DUMP_FLAGS (JSON_ENCODE_ANY | JSON_REAL_PRECISION(15))

json_t *json_seconds(uint64_t time_ns)
{
    return json_real((double)time_ns / (double)NS_PER_SECOND);
}

static json_t *json_count(uint64_t count)
{
    return json_integer((json_int_t)MIN(count, INT64_MAX));
}

static json_t *json_property(const struct profile *profile, const char *key)
{
    return json_text(profile_property(profile, key));
}

static json_t *json_number_property(const struct profile *profile, const char *key)
{
    uint64_t number;
    return text_to_u64(profile_property(profile, key), &number) ? json_count(number) : json_null();
}

json_t *json_warnings(const warning_list *warnings)
{
    json_t *array = json_array();
    FOR_EACH (warning, warnings) {
        SCOPED(heap) char *text = string_list_join(&warning->lines, ". ");
        json_array_append_new(array, json_text(text));
    }
    return array;
}

static json_t *json_events(const struct event_readings *events)
{
    json_t *array = json_array();
    FOR_EACH (event, &events->list)
        json_array_append_new(
            array, json_pack("{s:o, s:o, s:o, s:o, s:o, s:b, s:b, s:b}", "name",
                             json_text(event->name), "samples", json_count(event->samples), "count",
                             event->is_absent ? json_null() : json_count(event->count), "period",
                             json_count(event->period), "running_share",
                             event->is_absent ? json_null() : json_real(event->running_share),
                             "is_absent", event->is_absent, "is_precise", event->is_precise,
                             "is_total", event->is_total));
    return array;
}

static json_t *json_metrics(const struct view *view)
{
    SCOPED(metric_set) struct metric_set set = metric_set_of(view);
    json_t *array = json_array();
    FOR_EACH (metric, &set.metrics) {
        const struct metric_kind *kind = metric->kind;
        struct metric_value value = metric_of_view(&set, metric);
        json_array_append_new(
            array, json_pack("{s:o, s:o, s:o, s:o, s:s, s:o, s:b, s:b, s:s?}", "key",
                             json_text(metric->key), "title", json_text(metric->title), "pmu",
                             metric->pmu ? json_text(metric->pmu) : json_null(), "value",
                             value.is_known ? json_real(value.value) : json_null(), "unit",
                             metric_unit_name(kind->unit), "threshold",
                             kind->threshold > 0 ? json_real(kind->threshold) : json_null(),
                             "is_flagged", value.is_flagged, "is_uncertain", value.is_uncertain,
                             "advice", kind->advice));
    }
    return array;
}

static json_t *json_stops(const struct profile *profile)
{
    json_t *array = json_array();
    FOR_EACH (stop, &profile->stops)
        if (stop->reason != STOP_WHOLE)
            json_array_append_new(
                array,
                json_pack("{s:s, s:o, s:o}", "cause", stop_reason_key(stop->reason), "module",
                          stop->module ? json_text(profile->modules.items[stop->module].name)
                                       : json_null(),
                          "samples", json_count(stop->samples)));
    return array;
}

static json_t *json_intervals(const struct profile *profile, enum interval_kind kind)
{
    json_t *array = json_array();
    FOR_EACH (interval, &profile->intervals)
        if (interval->kind == kind)
            json_array_append_new(
                array, kind == INTERVAL_MARK
                           ? json_pack("{s:o, s:o}", "time", json_seconds(interval->start_ns),
                                       "name", json_text(interval->name))
                           : json_pack("{s:o, s:o}", "start_time", json_seconds(interval->start_ns),
                                       "end_time",
                                       json_seconds(interval->start_ns + interval->duration_ns)));
    return array;
}

static json_t *json_end_reason(const struct profile_run *run)
{
    static const char *const reasons[] = {"exited",     "stopped",  "duration",
                                          "data-limit", "detached", "broken"};
    return json_string(reasons[run->has_end ? MIN(run->end.reason, END_BROKEN) : END_BROKEN]);
}

static void forget(json_t *object, const char *key, bool is_unknown)
{
    if (is_unknown)
        json_object_set_new(object, key, json_null());
}

/* What an imported format did not carry is listed, and its figures are null. */
static void add_lacks(json_t *object, const struct profile *profile, const struct summary *summary)
{
    json_t *lacks = json_array(), *event;
    for (enum lack lack = 0; lack < LACK_COUNT; lack++)
        if (profile_lacks(profile, lack))
            json_array_append_new(lacks, json_string(lack_key(lack)));
    json_object_set_new(object, "lacks", lacks);
    json_object_set_new(object, "imported_format",
                        profile_is_imported(profile) ? json_property(profile, "imported_format")
                                                     : json_null());
    forget(object, "samples", summary->lacks_samples);
    forget(object, "elapsed_time", summary->lacks_elapsed);
    forget(object, "average_cpus", summary->lacks_elapsed);
    forget(object, "thread_count", summary->lacks_threads);
    forget(object, "process_count", summary->lacks_processes);
    forget(object, "lost_samples", summary->lacks_health);
    forget(object, "unsampled_cpu_time", summary->lacks_unsampled);
    forget(object, "complete_stacks", summary->lacks_health);
    size_t index;
    json_array_foreach (json_object_get(object, "events"), index, event) {
        forget(event, "samples", summary->lacks_samples);
        forget(event, "period", summary->lacks_samples);
    }
}

json_t *summary_json(const struct view *view, const warning_list *warnings)
{
    const struct profile *profile = view->profile;
    const struct profile_run *run = &profile->run;
    SCOPED(summary) struct summary summary = summary_of(view);
    bool lacks_time = !view->time && profile->events.count;
    const struct {
        const char *key;
        json_t *value;
    } members[] = {
        {"state", json_string(profile_is_complete(profile) ? "complete" : "partial")},
        {"analysis", json_property(profile, "analysis")},
        {"command", json_property(profile, "command")},
        {"target",
         json_pack(
             "{s:o, s:o, s:o, s:o, s:o, s:o, s:o}", "arch", json_property(profile, "arch"),
             "kernel", json_property(profile, "kernel"), "hostname",
             json_property(profile, "hostname"), "cpu_model", json_property(profile, "cpu_model"),
             "cpu_count", json_number_property(profile, "cpu_count"), "cpu_id",
             json_property(profile, "cpu_id"), "cpu_cores", json_property(profile, "cpu_cores"))},
        {"sampler", json_property(profile, "sampler")},
        {"exit_status", run->has_end && run->end.exit_kind ? json_integer(run_end_status(&run->end))
                                                           : json_null()},
        {"end_reason", json_end_reason(run)},
        {"start_time", json_seconds(run->start_ns)},
        {"elapsed_time", json_seconds(summary.elapsed_ns)},
        {"paused_time", json_seconds(summary.paused_ns)},
        {"cpu_time", lacks_time ? json_null() : json_seconds(summary.cpu_time_ns)},
        {"unsampled_cpu_time", lacks_time ? json_null() : json_seconds(summary.unsampled_ns)},
        {"average_cpus", lacks_time ? json_null() : json_real(summary.average_cpus)},
        {"pauses", json_intervals(profile, INTERVAL_PAUSE)},
        {"marks", json_intervals(profile, INTERVAL_MARK)},
        {"process_count", json_count(summary.process_count)},
        {"thread_count", json_count(summary.thread_count)},
        {"samples", json_count(summary.samples)},
        {"lost_samples", json_count(summary.lost_samples)},
        {"complete_stacks", json_count(summary.whole_stacks)},
        {"incomplete_stacks", json_stops(profile)},
        {"received_bytes", json_count(run->received_bytes)},
        {"capture_bytes", json_count(run->capture_size)},
        {"events", json_events(&summary.events)},
        {"metrics", json_metrics(view)},
        {"warnings", json_warnings(warnings)},
    };
    json_t *object = json_object();
    FOR_EACH_IN_ARRAY (member, members)
        json_object_set_new(object, member->key, member->value);
    add_lacks(object, profile, &summary);
    summary_json_add_waits(object, view);
    return object;
}

void report_write_object(FILE *out, json_t *members, const char *table_key,
                         const struct table *table)
{
    const char *key;
    json_t *value;
    fputs("{\n", out);
    json_object_foreach (members, key, value) {
        fprintf(out, "  \"%s\": ", key);
        json_dumpf(value, out, DUMP_FLAGS);
        fputs(",\n", out);
    }
    fprintf(out, "  \"%s\": ", table_key);
    table_write_json(out, table);
    fputs("\n}\n", out);
}

static void write_flattened(FILE *out, const char *path, json_t *value, char delimiter)
{
    const char *key;
    size_t index;
    json_t *member;
    json_object_foreach (value, key, member) {
        SCOPED(heap) char *longer = xasprintf("%s%s%s", path, *path ? "." : "", key);
        write_flattened(out, longer, member, delimiter);
    }
    json_array_foreach (value, index, member) {
        SCOPED(heap) char *longer = xasprintf("%s.%zu", path, index);
        write_flattened(out, longer, member, delimiter);
    }
    if (json_is_object(value) || json_is_array(value))
        return;
    csv_write_text(out, path, delimiter);
    putc(delimiter, out);
    if (json_is_string(value))
        csv_write_text(out, json_string_value(value), delimiter);
    else if (!json_is_null(value))
        json_dumpf(value, out, DUMP_FLAGS);
    putc('\n', out);
}

void report_write_data(FILE *out, const struct report_data *data, char delimiter)
{
    SCOPED(json)
    json_t *members = data->summarized
                          ? summary_json(data->summarized, data->warnings)
                          : json_pack("{s:o}", "warnings", json_warnings(data->warnings));
    if (data->summarized)
        json_object_set_new(members, "findings",
                            findings_json(data->summarized, data->result_directory));
    if (!delimiter) {
        report_write_object(out, members, data->summarized ? "hotspots" : "rows", data->table);
    } else if (data->summarized) {
        fprintf(out, "key%cvalue\n", delimiter);
        write_flattened(out, "", members, delimiter);
    } else {
        table_write_csv(out, data->table, delimiter);
    }
}
