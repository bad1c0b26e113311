#include "collector/annotation_spans.h"

/* Bounds the memory that a program can make the collector use, to about 10 MB. */
enum { OPEN_LIMIT = 1 << 16 };

struct open_span {
    struct open_span *enclosing;
    uint64_t start_ns;
    uint32_t thread_id;
    uint64_t dropped_depth; /* tasks inside it that had no room, and have yet to end */
    char name[SONDE_V1_NAME_SIZE];
};

static void write_span(struct annotation_spans *spans, struct thread *thread, uint32_t kind,
                       const char *name, uint64_t start_ns, uint64_t end_ns)
{
    struct recorder *recorder = spans->recorder;
    if (kind != INTERVAL_MARK && recorder->paused_since_ns && start_ns >= recorder->paused_since_ns)
        return;
    if (recorder->is_congested || start_ns < spans->trusted_since_ns) {
        spans->dropped++;
        return;
    }
    start_ns = recorder_time(recorder, start_ns);
    end_ns = MAX(start_ns, recorder_time(recorder, end_ns));
    encoder_interval(recorder->encoder, thread,
                     &(struct interval){.kind = kind, start_ns, end_ns - start_ns, name});
}

static void begin(struct annotation_spans *spans, struct map *open, uint64_t key,
                  const struct thread *thread, const struct sonde_v1_record *record)
{
    struct open_span *enclosing = map_get_pointer(open, key);
    if (spans->open_count >= OPEN_LIMIT || (enclosing && enclosing->dropped_depth)) {
        if (enclosing)
            enclosing->dropped_depth++;
        spans->dropped++;
        return;
    }
    struct open_span *span = xmalloc(sizeof *span);
    *span = (struct open_span){enclosing, record->time_ns, .thread_id = thread->id};
    memcpy(span->name, record->name, sizeof span->name);
    map_put_pointer(open, key, span);
    spans->open_count++;
}

/* `thread` is NULL to forget the span. Returns false if none was open. */
static bool end(struct annotation_spans *spans, struct map *open, uint64_t key,
                struct thread *thread, uint64_t end_ns)
{
    struct open_span *span = map_get_pointer(open, key);
    if (!span)
        return false;
    if (span->dropped_depth) {
        span->dropped_depth--;
        return true;
    }
    bool is_task = open == &spans->tasks;
    if (thread && (!is_task || thread->id == span->thread_id))
        write_span(spans, thread, is_task ? INTERVAL_TASK : INTERVAL_FRAME, span->name,
                   span->start_ns, end_ns);
    else
        spans->dropped += is_task;
    map_put_pointer(open, key, span->enclosing);
    spans->open_count--;
    free(span);
    return true;
}

void annotation_spans_take(struct annotation_spans *spans, struct thread *thread,
                           const struct sonde_v1_record *record)
{
    if (record->kind == SONDE_V1_TASK_BEGIN) {
        begin(spans, &spans->tasks, thread->tid, thread, record);
    } else if (record->kind == SONDE_V1_TASK_END) {
        end(spans, &spans->tasks, thread->tid, thread, record->time_ns);
    } else if (record->kind == SONDE_V1_MARK) {
        write_span(spans, NULL, INTERVAL_MARK, record->name, record->time_ns, record->time_ns);
    } else if (record->kind == SONDE_V1_FRAME_BEGIN || record->kind == SONDE_V1_FRAME_END) {
        uint64_t key = hash_pair(hash_pair(thread->process->id, record->id),
                                 hash_bytes(bytes_of_text(record->name)));
        if (record->kind == SONDE_V1_FRAME_END)
            end(spans, &spans->frames, key, thread, record->time_ns);
        else if (!map_get(&spans->frames, key))
            begin(spans, &spans->frames, key, thread, record);
    }
}

/* Those of live threads end at `end_ns`, unless that is 0. */
static void close_spans(struct annotation_spans *spans, struct map *open, bool keeps,
                        uint64_t before_ns, uint64_t end_ns)
{
    SCOPED(vector) u64_vector keys = {0};
    FOR_EACH_ENTRY (entry, open)
        vector_push(&keys, entry->key);
    FOR_EACH (key, &keys) {
        struct thread *thread =
            keeps ? tasks_find_thread(spans->recorder->tasks, (uint32_t)*key) : NULL;
        bool has_ended = thread && thread->end_ns && thread->end_ns < before_ns;
        if (thread && !has_ended && !end_ns)
            continue;
        while (end(spans, open, *key, thread, has_ended ? thread->end_ns : end_ns)) {
        }
    }
}

void annotation_spans_close_ended(struct annotation_spans *spans, uint64_t before_ns)
{
    if (spans->recorder->ended_tids.count)
        close_spans(spans, &spans->tasks, true, before_ns, 0);
}

void annotation_spans_close_all(struct annotation_spans *spans, uint64_t end_ns)
{
    close_spans(spans, &spans->tasks, true, end_ns, end_ns);
}

void annotation_spans_abandon(struct annotation_spans *spans, uint64_t time_ns)
{
    close_spans(spans, &spans->tasks, false, 0, 0);
    close_spans(spans, &spans->frames, false, 0, 0);
    spans->trusted_since_ns = time_ns;
}

void annotation_spans_cleanup(struct annotation_spans *spans)
{
    annotation_spans_abandon(spans, 0);
    map_cleanup(&spans->tasks);
    map_cleanup(&spans->frames);
    *spans = (struct annotation_spans){0};
}
