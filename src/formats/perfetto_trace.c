#include "formats/perfetto_trace.h"

#include "profile/lacks.h"

enum { TRACE_PACKET = 1 };
enum { PACKET_TIME = 8, PACKET_SEQUENCE = 10, PACKET_FLAGS = 13 };
enum { STATE_IS_CLEARED = 1, STATE_IS_NEEDED = 2 };
enum { TRACK_ID = 1, TRACK_NAME, TRACK_PROCESS, TRACK_THREAD, TRACK_PARENT };
enum { DESCRIBED_PID = 1, DESCRIBED_TID, DESCRIBED_THREAD_NAME = 5, DESCRIBED_PROCESS_NAME };
/* Above any id that Linux gives. */
enum { FIRST_STAND_IN_ID = 5000000 };

/* Perfetto takes id 0 for the idle thread, whereas an imported text means that it gave no id. */
static struct perfetto_thread ids_of(const struct profile *profile, uint32_t thread)
{
    const struct profile_thread *row = &profile->threads.items[thread];
    uint32_t pid = profile->processes.items[row->process].pid, tid = row->tid;
    if (!tid && profile_is_made(profile))
        tid = FIRST_STAND_IN_ID + thread;
    return (struct perfetto_thread){.pid = pid ? pid : tid, .tid = tid};
}

static uint64_t key_of(struct perfetto_thread ids)
{
    return (uint64_t)ids.pid << 32 | ids.tid;
}

void perfetto_trace_open(struct perfetto_trace *trace, FILE *file, const struct view *view)
{
    *trace = (struct perfetto_trace){.file = file, .view = view};
    for (uint32_t thread = 0; thread < view->profile->threads.count; thread++)
        map_put(&trace->last_rows, key_of(ids_of(view->profile, thread)), (uint64_t)thread + 1);
}

void perfetto_trace_cleanup(struct perfetto_trace *trace)
{
    buffer_cleanup(&trace->packet);
    struct map *maps[] = {&trace->last_rows, &trace->thread_tracks, &trace->process_tracks,
                          &trace->stacks,    &trace->frames,        &trace->mappings};
    FOR_EACH_IN_ARRAY (map, maps)
        map_cleanup(*map);
    string_table_cleanup(&trace->function_names);
    string_table_cleanup(&trace->source_paths);
    string_table_cleanup(&trace->mapping_paths);
}

void perfetto_emit(struct perfetto_trace *trace, enum packet_field field, uint64_t time_ns)
{
    SCOPED(buffer) struct buffer out = {0};
    size_t begun = protobuf_begin(&out, TRACE_PACKET);
    if (field == PACKET_TRACK_EVENT || field == PACKET_PERF_SAMPLE)
        protobuf_put_number(&out, PACKET_TIME, time_ns);
    protobuf_put_number(&out, PACKET_SEQUENCE, 1);
    protobuf_put_number(&out, PACKET_FLAGS,
                        field == PACKET_DEFAULTS ? STATE_IS_CLEARED : STATE_IS_NEEDED);
    protobuf_put_bytes(&out, field, buffer_bytes(&trace->packet));
    protobuf_end(&out, begun);
    fwrite(out.data, 1, out.size, trace->file);
    trace->packet.size = 0;
}

static uint64_t emit_track(struct perfetto_trace *trace)
{
    protobuf_put_number(&trace->packet, TRACK_ID, ++trace->track_count);
    perfetto_emit(trace, PACKET_TRACK_DESCRIPTOR, 0);
    return trace->track_count;
}

uint64_t perfetto_add_track(struct perfetto_trace *trace, uint64_t parent, const char *name)
{
    protobuf_put_text(&trace->packet, TRACK_NAME, name);
    if (parent)
        protobuf_put_number(&trace->packet, TRACK_PARENT, parent);
    return emit_track(trace);
}

static uint64_t describe(struct perfetto_trace *trace, uint32_t field, struct perfetto_thread ids,
                         const char *name)
{
    size_t begun = protobuf_begin(&trace->packet, field);
    protobuf_put_number(&trace->packet, DESCRIBED_PID, ids.pid);
    if (field == TRACK_THREAD)
        protobuf_put_number(&trace->packet, DESCRIBED_TID, ids.tid);
    protobuf_put_text(&trace->packet,
                      field == TRACK_THREAD ? DESCRIBED_THREAD_NAME : DESCRIBED_PROCESS_NAME, name);
    protobuf_end(&trace->packet, begun);
    return emit_track(trace);
}

/* An id has one name there, so after an exec it is that of the last program. */
struct perfetto_thread perfetto_thread(struct perfetto_trace *trace, uint32_t thread)
{
    const struct profile *profile = trace->view->profile;
    struct perfetto_thread ids = ids_of(profile, thread);
    ids.track = map_get(&trace->thread_tracks, key_of(ids));
    if (ids.track)
        return ids;
    const struct profile_thread *last =
        &profile->threads.items[map_get(&trace->last_rows, key_of(ids)) - 1];
    if (!map_get(&trace->process_tracks, ids.pid)) {
        uint64_t leader = map_get(&trace->last_rows, (uint64_t)ids.pid << 32 | ids.pid);
        uint32_t process = leader ? profile->threads.items[leader - 1].process : last->process;
        map_put(&trace->process_tracks, ids.pid,
                describe(trace, TRACK_PROCESS, ids, profile->processes.items[process].name));
    }
    ids.track = describe(trace, TRACK_THREAD, ids, last->name);
    map_put(&trace->thread_tracks, key_of(ids), ids.track);
    return ids;
}
