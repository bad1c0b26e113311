/* Tasks, frames, marks, pauses and stalls as track events. */
#include "formats/perfetto_trace.h"

enum {
    EVENT_ANNOTATION = 4,
    EVENT_TYPE = 9,
    EVENT_TRACK = 11,
    EVENT_CATEGORY = 22,
    EVENT_NAME = 23,
    EVENT_CALLSTACK = 56,
};

enum event_type { SLICE_BEGIN = 1, SLICE_END, SLICE_INSTANT };
enum { ANNOTATION_NUMBER = 3, ANNOTATION_NAME = 10 };

static const struct slice_kind {
    const char *category, *track;
    bool nests;
} kinds[] = {
    [INTERVAL_PAUSE] = {"pause", "Pauses"},
    [INTERVAL_MARK] = {"mark", "Marks"},
    [INTERVAL_WAIT] = {"wait", "Waits"},
    [INTERVAL_PREEMPTED] = {"preempted", "Preempted"},
    [INTERVAL_TASK] = {"task", "Tasks", .nests = true},
    [INTERVAL_FRAME] = {"frame", "Frames"},
};

struct slice {
    uint64_t parent; /* its thread's track, or 0 */
    uint32_t kind;
    uint64_t start_ns, end_ns;
    size_t order;
    const char *name;           /* of an annotation */
    const struct moment *stall; /* or else */
};

typedef VECTOR(struct slice) slice_list;

/* An end closes the latest open slice of its track, so slices that cross need a track each. */
struct lane {
    uint64_t track;
    u64_vector open_ends;
};

typedef VECTOR(struct lane) lane_list;

static int slice_compare(const void *left, const void *right)
{
    const struct slice *a = left, *b = right;
    if (a->parent != b->parent)
        return COMPARE(a->parent, b->parent);
    if (a->kind != b->kind)
        return COMPARE(a->kind, b->kind);
    if (a->start_ns != b->start_ns)
        return COMPARE(a->start_ns, b->start_ns);
    return a->end_ns != b->end_ns ? COMPARE(b->end_ns, a->end_ns) : COMPARE(a->order, b->order);
}

static void add_slice(struct perfetto_trace *trace, slice_list *slices, uint32_t thread,
                      struct slice slice)
{
    slice.parent = thread == NO_THREAD ? 0 : perfetto_thread(trace, thread).track;
    slice.order = slices->count;
    vector_push(slices, slice);
}

static void emit_event(struct perfetto_trace *trace, const struct lane *lane, enum event_type type,
                       uint64_t time_ns)
{
    protobuf_put_number(&trace->packet, EVENT_TYPE, type);
    protobuf_put_number(&trace->packet, EVENT_TRACK, lane->track);
    perfetto_emit(trace, PACKET_TRACK_EVENT, time_ns);
}

static void close_until(struct perfetto_trace *trace, struct lane *lane, uint64_t time_ns)
{
    for (; lane->open_ends.count && *vector_last(&lane->open_ends) <= time_ns;
         lane->open_ends.count--)
        emit_event(trace, lane, SLICE_END, *vector_last(&lane->open_ends));
}

static void close_lanes(struct perfetto_trace *trace, lane_list *lanes)
{
    FOR_EACH (lane, lanes) {
        close_until(trace, lane, UINT64_MAX);
        vector_free(&lane->open_ends);
    }
    lanes->count = 0;
}

static struct lane *lane_for(struct perfetto_trace *trace, lane_list *lanes,
                             const struct slice *slice)
{
    const struct slice_kind *kind = &kinds[slice->kind];
    FOR_EACH (lane, lanes) {
        close_until(trace, lane, slice->start_ns);
        if (!lane->open_ends.count ||
            (kind->nests && slice->end_ns <= *vector_last(&lane->open_ends)))
            return lane;
    }
    vector_push(lanes,
                (struct lane){.track = perfetto_add_track(trace, slice->parent, kind->track)});
    return vector_last(lanes);
}

static void put_stall(struct perfetto_trace *trace, const struct moment *stall)
{
    struct buffer *out = &trace->packet;
    uint64_t stack = perfetto_stack(trace, stall->stack);
    if (stack)
        protobuf_put_number(out, EVENT_CALLSTACK, stack);
    const struct stall_site *site = stall->site;
    SCOPED(heap)
    char *name = xasprintf("%s%s%s%s", site->kind ? site->kind : "preempted",
                           site->object ? " " : "", site->object ? site->object : "",
                           stall->weight < stall->duration_ns ? " (on and off)" : "");
    protobuf_put_text(out, EVENT_NAME, name);
    size_t begun = protobuf_begin(out, EVENT_ANNOTATION);
    protobuf_put_text(out, ANNOTATION_NAME, "off_cpu_ns");
    protobuf_put_number(out, ANNOTATION_NUMBER, stall->weight);
    protobuf_end(out, begun);
}

static void write_slice(struct perfetto_trace *trace, struct lane *lane, const struct slice *slice)
{
    const char *category = kinds[slice->kind].category;
    if (slice->stall)
        put_stall(trace, slice->stall);
    else
        protobuf_put_text(&trace->packet, EVENT_NAME, *slice->name ? slice->name : category);
    protobuf_put_text(&trace->packet, EVENT_CATEGORY, category);
    bool lasts = slice->end_ns > slice->start_ns;
    emit_event(trace, lane, lasts ? SLICE_BEGIN : SLICE_INSTANT, slice->start_ns);
    if (lasts)
        vector_push(&lane->open_ends, slice->end_ns);
}

void perfetto_write_slices(struct perfetto_trace *trace)
{
    SCOPED(vector) slice_list slices = {0};
    SCOPED(vector) shown_interval_list annotations = {0};
    view_list_annotations(trace->view, &annotations);
    FOR_EACH (annotation, &annotations)
        add_slice(trace, &slices, annotation->thread,
                  (struct slice){.kind = annotation->kind,
                                 annotation->start_ns,
                                 annotation->end_ns,
                                 .name = annotation->name});
    SCOPED(vector) moment_list stalls = {0};
    view_list_stalls(trace->view, &stalls);
    FOR_EACH (stall, &stalls)
        add_slice(trace, &slices, stall->thread,
                  (struct slice){.kind = stall->site->kind ? INTERVAL_WAIT : INTERVAL_PREEMPTED,
                                 stall->time_ns,
                                 stall->time_ns + stall->duration_ns,
                                 .stall = stall});
    vector_sort(&slices, slice_compare);
    SCOPED(vector) lane_list lanes = {0};
    FOR_EACH (slice, &slices) {
        write_slice(trace, lane_for(trace, &lanes, slice), slice);
        if (slice == vector_last(&slices) || slice[1].parent != slice->parent ||
            slice[1].kind != slice->kind)
            close_lanes(trace, &lanes);
    }
}
