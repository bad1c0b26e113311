#include "formats/firefox_tracks.h"

#include <inttypes.h>

enum { PHASE_INSTANT = 0, PHASE_INTERVAL = 1 };

static const struct marker_kind {
    const char *type;
    enum firefox_category category;
} kinds[] = {
    [INTERVAL_PAUSE] = {"Pause", CATEGORY_OTHER},
    [INTERVAL_MARK] = {"Mark", CATEGORY_ANNOTATION},
    [INTERVAL_WAIT] = {"Wait", CATEGORY_OFF_CPU},
    [INTERVAL_PREEMPTED] = {"Preempted", CATEGORY_OFF_CPU},
    [INTERVAL_TASK] = {"Task", CATEGORY_ANNOTATION},
    [INTERVAL_FRAME] = {"Frame", CATEGORY_ANNOTATION},
};

/* Until the empty ones are dropped, a thread's track has its index, and the run's is the last. */
static struct firefox_track *track_of(struct firefox_tracks *tracks, uint32_t thread)
{
    return thread == NO_THREAD ? vector_last(&tracks->list) : &tracks->list.items[thread];
}

static void add_annotations(struct firefox_tracks *tracks, const struct view *view)
{
    SCOPED(vector) shown_interval_list annotations = {0};
    view_list_annotations(view, &annotations);
    FOR_EACH (shown, &annotations) {
        const struct marker_kind *kind = &kinds[shown->kind];
        vector_push(&track_of(tracks, shown->thread)->markers,
                    (struct firefox_marker){kind, *shown->name ? shown->name : kind->type,
                                            shown->start_ns, .end_ns = shown->end_ns});
    }
}

static void add_stalls(struct firefox_tracks *tracks)
{
    FOR_EACH (stall, &tracks->stalls) {
        const struct marker_kind *kind =
            &kinds[stall->site->kind ? INTERVAL_WAIT : INTERVAL_PREEMPTED];
        vector_push(&track_of(tracks, stall->thread)->markers,
                    (struct firefox_marker){kind, kind->type, stall->time_ns,
                                            stall->time_ns + stall->duration_ns, stall});
    }
}

void firefox_tracks_open(struct firefox_tracks *tracks, const struct view *view)
{
    *tracks = (struct firefox_tracks){0};
    for (uint32_t thread = 0; thread < view->profile->threads.count; thread++)
        vector_push(&tracks->list, (struct firefox_track){.thread = thread});
    vector_push(&tracks->list, (struct firefox_track){.thread = NO_THREAD});
    view_list_moments(view, &tracks->moments);
    view_list_stalls(view, &tracks->stalls);
    for (struct thread_moments run = {0}; moments_next_thread(&tracks->moments, &run);) {
        track_of(tracks, run.items->thread)->moments = run;
        track_of(tracks, run.items->thread)->weight = thread_moments_weight(run);
    }
    add_annotations(tracks, view);
    add_stalls(tracks);
    size_t kept = 0;
    FOR_EACH (track, &tracks->list)
        if (track->moments.count || track->markers.count || (!kept && track->thread == NO_THREAD))
            tracks->list.items[kept++] = *track;
    tracks->list.count = kept;
}

void firefox_tracks_cleanup(struct firefox_tracks *tracks)
{
    FOR_EACH (track, &tracks->list)
        vector_free(&track->markers);
    vector_free(&tracks->list);
    vector_free(&tracks->moments);
    vector_free(&tracks->stalls);
}

static void write_payload(FILE *out, struct firefox_tables *tables,
                          const struct firefox_marker *marker)
{
    const struct moment *stall = marker->stall;
    fprintf(out, "{\"type\":\"%s\"", marker->kind->type);
    if (stall) {
        if (stall->site->kind)
            fprintf(out, ",\"kind\":%" PRId64, firefox_string(tables, stall->site->kind));
        if (stall->site->object)
            fprintf(out, ",\"object\":%" PRId64, firefox_string(tables, stall->site->object));
        fputs(",\"offCpu\":", out);
        firefox_write_time(out, stall->weight);
        fputs(",\"cause\":{\"stack\":", out);
        firefox_write_cell(out, firefox_stack(tables, stall->stack));
        putc('}', out);
    }
    putc('}', out);
}

void firefox_write_markers(FILE *out, struct firefox_tables *tables,
                           const struct firefox_track *track)
{
    fputs("\"markers\":{", out);
    FIREFOX_COLUMN(out, "name", marker, &track->markers,
                   firefox_write_cell(out, firefox_string(tables, marker->name)));
    FIREFOX_COLUMN(out, "startTime", marker, &track->markers,
                   firefox_write_time(out, marker->start_ns));
    FIREFOX_COLUMN(out, "endTime", marker, &track->markers,
                   firefox_write_time(out, marker->end_ns));
    FIREFOX_COLUMN(out, "phase", marker, &track->markers,
                   firefox_write_cell(out, marker->end_ns > marker->start_ns ? PHASE_INTERVAL
                                                                             : PHASE_INSTANT));
    FIREFOX_COLUMN(out, "category", marker, &track->markers,
                   firefox_write_cell(out, marker->kind->category));
    FIREFOX_COLUMN(out, "data", marker, &track->markers, write_payload(out, tables, marker));
    fprintf(out, "\"length\":%zu}", track->markers.count);
}

static json_t *stall_fields(void)
{
    static const char *const fields[][3] = {{"kind", "Waiting for", "unique-string"},
                                            {"object", "Object", "unique-string"},
                                            {"offCpu", "Off the CPU", "duration"}};
    json_t *array = json_array();
    FOR_EACH_IN_ARRAY (field, fields)
        json_array_append_new(array, json_pack("{s:s, s:s, s:s}", "key", (*field)[0], "label",
                                               (*field)[1], "format", (*field)[2]));
    return array;
}

json_t *firefox_marker_schemas(void)
{
    json_t *schemas = json_array();
    FOR_EACH_IN_ARRAY (kind, kinds) {
        bool is_stall = kind->category == CATEGORY_OFF_CPU;
        const char *label = kind == &kinds[INTERVAL_WAIT]
                                ? "{marker.data.kind} {marker.data.object}"
                                : "{marker.name}";
        /* Stalls are too many for the strip above a thread's graph. */
        json_array_append_new(schemas,
                              json_pack("{s:s, s:[s, s, s*], s:s, s:s, s:s, s:o}", "name",
                                        kind->type, "display", "marker-chart", "marker-table",
                                        is_stall ? NULL : "timeline-overview", "chartLabel", label,
                                        "tableLabel", label, "description", kind->type, "fields",
                                        is_stall ? stall_fields() : json_array()));
    }
    return schemas;
}
