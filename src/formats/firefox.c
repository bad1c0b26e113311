/*
 * The Firefox Profiler's processed format (src/types/profile.ts in its source). The profiler
 * upgrades older versions and refuses newer ones, so this is the first with shared tables.
 */
#include "base/io.h"
#include "base/version.h"
#include "formats/firefox_tracks.h"
#include "formats/table_data.h"
#include "formats/viewer.h"
#include "profile/lacks.h"
#include "result/result.h"

#include <inttypes.h>

enum { PROCESSED_VERSION = 60, GECKO_VERSION = 32, VISIBLE_TRACKS = 16 };

struct point {
    uint64_t time_ns, weight, cpu_ns;
    int64_t stack;
};

typedef VECTOR(struct point) point_list;

struct firefox {
    FILE *out;
    const struct view *view;
    struct firefox_tables *tables;
    bool has_times;
    bool has_spans; /* a weight is the time that the thread spent so */
    uint64_t from_ns, to_ns;
    uint32_t *pid_uses; /* by process: how many earlier ones had its pid */
    struct map tid_uses;
};

/*
 * The profiler draws a sample up to the next one, and spreads its CPU time back to the last one.
 * Samples without stack or weight fence off the times in which the thread did nothing.
 */
static void add_fences(point_list *points, const struct moment *moment, const struct moment *next)
{
    uint64_t end_ns = moment->time_ns + (moment->site ? moment->duration_ns : moment->weight);
    uint64_t next_ns = next ? next->time_ns : UINT64_MAX;
    uint64_t resumed_ns = next && !next->site ? next_ns - MIN(next->weight, next_ns) : next_ns;
    if (end_ns < (moment->site ? next_ns : resumed_ns) && (next || moment->site))
        vector_push(points, (struct point){end_ns, .stack = FIREFOX_NULL});
    if (end_ns < resumed_ns && resumed_ns < next_ns)
        vector_push(points, (struct point){resumed_ns, .stack = FIREFOX_NULL});
}

/* Samples without times are laid end to end. */
static point_list points_of(struct firefox *file, struct thread_moments run)
{
    point_list points = {0};
    bool is_time = viewer_unit(file->view) == UNIT_NANOSECONDS;
    uint64_t laid_ns = 0;
    for (size_t at = 0; at < run.count; at++) {
        const struct moment *moment = &run.items[at];
        vector_push(&points, (struct point){file->has_times ? moment->time_ns : laid_ns,
                                            moment->weight, moment->site ? 0 : moment->weight,
                                            firefox_stack(file->tables, moment->stack)});
        laid_ns += is_time ? moment->weight : NS_PER_MS;
        if (file->has_spans)
            add_fences(&points, moment, at + 1 < run.count ? moment + 1 : NULL);
    }
    if (points.count) {
        file->from_ns = MIN(file->from_ns, points.items->time_ns);
        file->to_ns =
            MAX(file->to_ns, file->has_times ? vector_last(&points)->time_ns + 1 : laid_ns);
    }
    return points;
}

static void write_samples(struct firefox *file, struct thread_moments run)
{
    static const char *const weight_types[] = {
        [UNIT_COUNT] = "samples", [UNIT_NANOSECONDS] = "tracing-ms", [UNIT_BYTES] = "bytes"};
    FILE *out = file->out;
    enum event_unit unit = viewer_unit(file->view);
    SCOPED(vector) point_list points = points_of(file, run);
    fprintf(out, "\"samples\":{\"weightType\":\"%s\",", weight_types[unit]);
    FIREFOX_COLUMN(out, "stack", point, &points, firefox_write_cell(out, point->stack));
    FIREFOX_COLUMN(out, "time", point, &points, firefox_write_time(out, point->time_ns));
    if (unit == UNIT_NANOSECONDS)
        FIREFOX_COLUMN(out, "weight", point, &points, firefox_write_time(out, point->weight));
    else
        FIREFOX_COLUMN(out, "weight", point, &points, fprintf(out, "%" PRIu64, point->weight));
    if (file->has_spans)
        FIREFOX_COLUMN(out, "threadCPUDelta", point, &points,
                       fprintf(out, "%" PRIu64, point->cpu_ns));
    fprintf(out, "\"length\":%zu}", points.count);
}

static json_t *json_milliseconds(uint64_t time_ns)
{
    return json_real((double)time_ns / (double)NS_PER_MS);
}

/* The profiler tells tracks apart by id, but exec and reuse give several rows the same one. */
static json_t *json_id(uint32_t id, uint64_t earlier_uses)
{
    return earlier_uses ? json_sprintf("%" PRIu32 ".%" PRIu64, id, earlier_uses)
                        : json_sprintf("%" PRIu32, id);
}

static json_t *json_owner(struct firefox *file, uint32_t id)
{
    const struct profile *profile = file->view->profile;
    if (id == NO_THREAD || profile_lacks(profile, LACKS_THREADS)) {
        const char *name = id == NO_THREAD ? "whole run" : "all threads",
                   *key = id == NO_THREAD ? "run" : "all";
        return json_pack("{s:s, s:s, s:s, s:s, s:b, s:i, s:n}", "name", name, "processName", name,
                         "pid", key, "tid", key, "isMainThread", true, "registerTime", 0,
                         "unregisterTime");
    }
    const struct profile_thread *thread = &profile->threads.items[id];
    const struct profile_process *process = &profile->processes.items[thread->process];
    uint64_t uses = map_get(&file->tid_uses, thread->tid);
    map_put(&file->tid_uses, thread->tid, uses + 1);
    return json_pack("{s:o, s:o, s:o, s:o, s:b, s:o, s:o}", "name", json_text(thread->name),
                     "processName", json_text(process->name), "pid",
                     json_id(process->pid, file->pid_uses[thread->process]), "tid",
                     json_id(thread->tid, uses), "isMainThread", thread->tid == process->pid,
                     "registerTime", json_milliseconds(thread->start_ns), "unregisterTime",
                     thread->end_ns ? json_milliseconds(thread->end_ns) : json_null());
}

static void write_track(struct firefox *file, const struct firefox_track *track)
{
    SCOPED(json) json_t *owner = json_owner(file, track->thread);
    putc('{', file->out);
    json_dumpf(owner, file->out, JSON_COMPACT | JSON_EMBED);
    fputs(",\"processType\":\"default\",\"processStartupTime\":0,\"processShutdownTime\":null,"
          "\"pausedRanges\":[],\"showMarkersInTimeline\":true,\n",
          file->out);
    write_samples(file, track->moments);
    fputs(",\n", file->out);
    firefox_write_markers(file->out, file->tables, track);
    fputs("}\n", file->out);
}

static json_t *json_categories(void)
{
    static const char *const categories[CATEGORY_COUNT][2] = {
        [CATEGORY_OTHER] = {"Other", "grey"},
        [CATEGORY_USER] = {"User", "yellow"},
        [CATEGORY_KERNEL] = {"Kernel", "orange"},
        [CATEGORY_GENERATED] = {"Generated code", "green"},
        [CATEGORY_OFF_CPU] = {"Off CPU", "lightblue"},
        [CATEGORY_ANNOTATION] = {"Annotation", "purple"},
    };
    json_t *array = json_array();
    FOR_EACH_IN_ARRAY (category, categories)
        json_array_append_new(array, json_pack("{s:s, s:s, s:[s]}", "name", (*category)[0], "color",
                                               (*category)[1], "subcategories", "Other"));
    return array;
}

static void add_entry(json_t *entries, const char *label, const char *text)
{
    if (*text)
        json_array_append_new(entries, json_pack("{s:s, s:s, s:o}", "label", label, "format",
                                                 "string", "value", json_text(text)));
}

/* The warnings travel with the file, in the panel "Profile Info". */
static json_t *json_extra(const struct export_source *source)
{
    static const char *const properties[][2] = {{"Analysis", "analysis"},
                                                {"Host", "hostname"},
                                                {"Kernel", "kernel"},
                                                {"Architecture", "arch"},
                                                {"CPU", "cpu_model"}};
    json_t *entries = json_array();
    add_entry(entries, "Weight", viewer_event_name(source->view));
    FOR_EACH_IN_ARRAY (property, properties)
        add_entry(entries, (*property)[0], profile_property(source->view->profile, (*property)[1]));
    SCOPED(string_list) string_list options = {0};
    selection_add_options(source->view->selection, &options);
    SCOPED(heap) char *selection = string_list_quote(&options);
    add_entry(entries, "Selection", selection);
    FOR_EACH (warning, source->warnings)
        add_entry(entries, "Warning", warning->lines.items[0]);
    return json_pack("[{s:s, s:o}]", "label", "Sonde", "entries", entries);
}

static int heavier_first(const void *left, const void *right)
{
    const struct firefox_track *a = *(const struct firefox_track *const *)left,
                               *b = *(const struct firefox_track *const *)right;
    return a->weight != b->weight ? COMPARE(b->weight, a->weight) : COMPARE(a->thread, b->thread);
}

/* The profiler would choose by CPU time, which hides the threads of an export of waits. */
static void choose_tracks(json_t *meta, const struct firefox_tracks *tracks)
{
    SCOPED(vector) VECTOR(const struct firefox_track *) ranked = {0};
    FOR_EACH (track, &tracks->list)
        vector_push(&ranked, track);
    vector_sort(&ranked, heavier_first);
    json_t *visible = json_array();
    FOR_EACH (track, &ranked)
        if (track - ranked.items < VISIBLE_TRACKS || (*track)->thread == NO_THREAD)
            json_array_append_new(visible, json_integer(*track - tracks->list.items));
    json_object_set_new(meta, "initialSelectedThreads",
                        json_pack("[O]", json_array_get(visible, 0)));
    json_object_set_new(meta, "initialVisibleThreads", visible);
}

static json_t *json_meta(const struct firefox *file, const struct export_source *source)
{
    const struct view *view = file->view;
    uint64_t period_ns = view->time ? view_event(view, view->time)->period : 0, start_ns = 0;
    if (!text_to_u64(profile_property(view->profile, "start_time_ns"), &start_ns))
        start_ns = 0;
    SCOPED(heap) char *title = viewer_title(source);
    json_t *meta = json_pack(
        "{s:i, s:i, s:o, s:s, s:o, s:o, s:o, s:o, s:i, s:i, s:b, s:b, s:b, s:b, s:o, s:o, s:o}",
        "version", GECKO_VERSION, "preprocessedProfileVersion", PROCESSED_VERSION, "product",
        json_text(title), "importedFrom", "Sonde " SONDE_VERSION, "interval",
        json_milliseconds(period_ns > 1 ? period_ns : NS_PER_MS), "startTime",
        json_milliseconds(start_ns), "profilingStartTime", json_milliseconds(file->from_ns),
        "profilingEndTime", json_milliseconds(MAX(file->to_ns, file->from_ns + NS_PER_MS)),
        "processType", 0, "stackwalk", 1, "symbolicated", true, "symbolicationNotSupported", true,
        "usesOnlyOneStackType", true, "sourceCodeIsNotOnSearchfox", true, "categories",
        json_categories(), "markerSchema", firefox_marker_schemas(), "extra", json_extra(source));
    if (file->has_spans)
        json_object_set_new(
            meta, "sampleUnits",
            json_pack("{s:s, s:s, s:s}", "time", "ms", "eventDelay", "ms", "threadCPUDelta", "ns"));
    return meta;
}

static uint32_t *count_pid_uses(const struct profile *profile)
{
    uint32_t *uses = xcalloc(profile->processes.count + 1, sizeof *uses);
    SCOPED(map) struct map seen = {0};
    FOR_EACH (process, &profile->processes) {
        uint64_t earlier = map_get(&seen, process->pid);
        uses[process - profile->processes.items] = (uint32_t)earlier;
        map_put(&seen, process->pid, earlier + 1);
    }
    return uses;
}

/* The profiler drops what lies outside the range, so writing the samples may widen it. */
static void set_range(struct firefox *file)
{
    const struct selection *selection = file->view->selection;
    const struct profile_run *run = &file->view->profile->run;
    if (!file->has_times)
        return;
    file->from_ns =
        selection->has_time_range ? MAX(run->start_ns, selection->from_ns) : run->start_ns;
    file->to_ns = selection->has_time_range ? MIN(run->end_ns, selection->to_ns) : run->end_ns;
}

struct error *firefox_write(FILE *out, const struct export_source *source)
{
    const struct view *view = source->view;
    SCOPED(firefox_tables) struct firefox_tables tables = {.view = view};
    SCOPED(firefox_tracks) struct firefox_tracks tracks;
    firefox_tracks_open(&tracks, view);
    SCOPED(heap) uint32_t *pid_uses = count_pid_uses(view->profile);
    struct firefox file = {out, view, &tables, !profile_lacks(view->profile, LACKS_TIME),
                           .pid_uses = pid_uses};
    file.has_spans = file.has_times && viewer_unit(view) == UNIT_NANOSECONDS &&
                     (view->weight == view->time || view_is_stall_event(view, view->weight));
    set_range(&file);
    viewer_warn_of_order(source);
    putc('{', out);
    FIREFOX_COLUMN(out, "threads", track, &tracks.list, write_track(&file, track));
    map_cleanup(&file.tid_uses);
    firefox_tables_write(out, &tables);
    SCOPED(json) json_t *meta = json_meta(&file, source);
    choose_tracks(meta, &tracks);
    fputs(",\n\"meta\":", out);
    json_dumpf(meta, out, JSON_COMPACT);
    fputs("}\n", out);
    return NULL;
}
