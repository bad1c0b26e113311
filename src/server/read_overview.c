/* What a result has, whatever the page goes on to ask of it. */
#include "formats/exporters.h"
#include "formats/report_data.h"
#include "os/file.h"

#include "query/hw_counts.h"
#include "query/hw_intake.h"
#include "server/readers.h"

/* Every row of the key, with or without samples. */
static json_t *json_choices(const struct view *view, enum group_key key)
{
    const struct profile *profile = view->profile;
    size_t count = key == KEY_THREAD    ? profile->threads.count
                   : key == KEY_PROCESS ? profile->processes.count
                                        : profile->modules.count;
    SCOPED(costs) struct costs costs = view_new_costs(view);
    for (size_t id = 0; key == KEY_MODULE && id < view->tallies.count; id++)
        costs_add(&costs, profile->locations.items[view->tallies.items[id].location].module,
                  costs_at(&view->costs, id));
    for (size_t id = 0; key != KEY_MODULE && id < profile->threads.count; id++)
        costs_add(&costs, key == KEY_THREAD ? id : profile->threads.items[id].process,
                  view_thread_cost(view, id));
    json_t *array = json_array();
    for (size_t id = key == KEY_MODULE; id < count; id++) {
        const char *name = key == KEY_THREAD    ? profile->threads.items[id].name
                           : key == KEY_PROCESS ? profile->processes.items[id].name
                                                : profile->modules.items[id].name;
        json_t *number = key == KEY_MODULE
                             ? json_null()
                             : json_integer(key == KEY_THREAD ? profile->threads.items[id].tid
                                                              : profile->processes.items[id].pid);
        json_array_append_new(array,
                              json_pack("{s:o, s:o, s:o}", "name", json_text(name), "number",
                                        number, "cost", json_cost(view, costs_row(&costs, id))));
    }
    return array;
}

static bool has_intervals(const struct profile *profile, enum interval_kind kind)
{
    FOR_EACH (interval, &profile->intervals)
        if (interval->kind == kind)
            return true;
    return false;
}

/* Every name, with or without samples. */
static json_t *json_tasks(struct desk *desk)
{
    json_t *array = json_array();
    if (!has_intervals(desk->view.profile, INTERVAL_TASK))
        return array;
    const struct view *view = desk_task_view(desk);
    SCOPED(map) struct map rows = {0}; /* by name, plus one */
    SCOPED(vector) VECTOR(const char *) names = {0};
    FOR_EACH (interval, &view->profile->intervals) {
        if (interval->kind == INTERVAL_TASK && !map_get(&rows, (uintptr_t)interval->name)) {
            vector_push(&names, interval->name);
            map_put(&rows, (uintptr_t)interval->name, names.count);
        }
    }
    SCOPED(costs) struct costs costs = view_new_costs(view);
    FOR_EACH (tally, &view->tallies)
        if (tally->task)
            costs_add(&costs, map_get(&rows, (uintptr_t)tally->task), view_cost(view, tally));
    for (size_t id = 0; id < names.count; id++)
        json_array_append_new(array, json_pack("{s:o, s:n, s:o}", "name",
                                               json_text(names.items[id]), "number", "cost",
                                               json_cost(view, costs_row(&costs, id + 1))));
    return array;
}

static json_t *json_events(const struct view *view)
{
    static const char *const units[] = {"count", "nanoseconds", "bytes"};
    json_t *array = json_array();
    for (size_t index = COST_FIRST_EVENT; index < view->costs.width; index++) {
        const struct profile_event *event = view_event(view, index);
        size_t id = index - COST_FIRST_EVENT;
        json_array_append_new(
            array,
            json_pack("{s:o, s:s, s:b, s:b, s:b, s:b, s:b, s:f}", "name", json_text(event->name),
                      "unit", units[event->unit < COUNT_OF(units) ? event->unit : 0], "is_cpu_time",
                      event_is_cpu_time(event), "is_stall", view_is_stall_event(view, index),
                      "is_absent", (event->flags & EVENT_ABSENT) != 0, "is_sampled",
                      view_has_samples_of(view, index), "is_part",
                      id < view->intakes.count && view->intakes.items[id].total, "running_share",
                      event_running_share(event)));
    }
    return array;
}

static json_t *json_metrics(const struct metric_set *set)
{
    json_t *array = json_array();
    FOR_EACH (metric, &set->metrics) {
        const struct metric_kind *kind = metric->kind;
        json_array_append_new(
            array,
            json_pack("{s:o, s:s, s:o, s:s, s:s, s:s, s:o, s:s?}", "key", json_text(metric->key),
                      "kind", kind->key, "pmu", metric->pmu ? json_text(metric->pmu) : json_null(),
                      "title", kind->title, "heading", kind->heading, "unit",
                      metric_unit_name(kind->unit), "threshold",
                      kind->threshold > 0 ? json_real(kind->threshold) : json_null(), "advice",
                      kind->advice));
    }
    return array;
}

static json_t *json_export_formats(void)
{
    json_t *array = json_array();
    for (const struct exporter *exporter = exporters; exporter->name; exporter++)
        json_array_append_new(array,
                              json_pack("{s:s, s:s, s:s}", "name", exporter->name, "summary",
                                        exporter->summary, "extension", exporter->extension));
    return array;
}

struct error *read_overview(struct exchange *exchange, struct desk *desk)
{
    const struct view *view = desk_ordered_view(desk);
    const struct search_settings *search = &desk->result->search;
    SCOPED(warning_list) warning_list warnings = {0};
    warnings_of(view, desk->result->directory, &warnings);
    SCOPED(heap) char *path = path_absolute(desk->result->directory);
    const struct {
        const char *key;
        json_t *value;
    } members[] = {
        {"path", json_text(path)},
        {"target", json_text(result_get(desk->result, "target"))},
        {"created", json_real((double)result_created_ns(desk->result) / (double)NS_PER_SECOND)},
        {"run", summary_json(view, &warnings)},
        {"events", json_events(view)},
        {"weight", view->weight ? json_text(view_event(view, view->weight)->name) : json_null()},
        {"metrics", json_metrics(desk_metrics(desk))},
        {"total", json_cost(view, view->total)},
        {"concerns", json_concerns(&warnings)},
        {"export_formats", json_export_formats()},
        {"processes", json_choices(view, KEY_PROCESS)},
        {"threads", json_choices(view, KEY_THREAD)},
        {"modules", json_choices(view, KEY_MODULE)},
        {"tasks", json_tasks(desk)},
        {"has_frames", json_boolean(has_intervals(view->profile, INTERVAL_FRAME))},
        {"search",
         json_pack("{s:o, s:o, s:o}", "binary_directories", json_lines(&search->binary_directories),
                   "source_directories", json_lines(&search->source_directories), "source_maps",
                   json_lines(&search->source_maps))},
    };
    json_t *object = json_object();
    FOR_EACH_IN_ARRAY (member, members)
        json_object_set_new(object, member->key, member->value);
    return exchange_reply(exchange, object);
}
