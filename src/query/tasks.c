#include "query/tasks.h"

#include "base/hash.h"

static int span_compare(const void *left, const void *right)
{
    const struct task_span *a = left, *b = right;

    return a->start_ns != b->start_ns ? COMPARE(a->start_ns, b->start_ns)
                                      : COMPARE(b->end_ns, a->end_ns);
}

/* Goes outward from the span before `count` to the first that holds the moment. */
static size_t span_around(const struct task_index *index, size_t count, uint32_t thread,
                          uint64_t time_ns)
{
    while (count && index->spans.items[count - 1].end_ns <= time_ns)
        count = index->spans.items[count - 1].enclosing;
    return count && index->spans.items[count - 1].thread == thread ? count : 0;
}

static u32_vector first_rows_of(const struct profile *profile)
{
    u32_vector rows = {0};
    SCOPED(map) struct map by_serial = {0};
    FOR_EACH (thread, &profile->threads) {
        if (!thread->serial || !map_get(&by_serial, thread->serial))
            map_put(&by_serial, thread->serial, rows.count + 1);
        vector_push(&rows, (uint32_t)map_get(&by_serial, thread->serial) - 1);
    }
    return rows;
}

static uint32_t first_row(const struct task_index *index, uint32_t thread)
{
    return thread < index->first_rows.count ? index->first_rows.items[thread] : thread;
}

static struct task_track *track_of(const struct task_index *index, uint32_t thread)
{
    return &index->tracks.items[MIN(first_row(index, thread), index->tracks.count - 1)];
}

static void deal_spans(struct task_index *index, const struct profile *profile)
{
    FOR_EACH (interval, &profile->intervals)
        if (interval->kind == INTERVAL_TASK)
            track_of(index, interval->thread)->end++;
    size_t count = 0;
    FOR_EACH (track, &index->tracks) {
        track->first = count;
        count += track->end;
        track->end = track->first;
    }
    vector_resize(&index->spans, count);
    FOR_EACH (interval, &profile->intervals)
        if (interval->kind == INTERVAL_TASK)
            index->spans.items[track_of(index, interval->thread)->end++] =
                (struct task_span){first_row(index, interval->thread), interval->start_ns,
                                   interval->start_ns + interval->duration_ns, interval->name, 0};
}

static void order_track(struct task_index *index, struct task_track *track)
{
    struct task_span *spans = index->spans.items;
    qsort(spans + track->first, track->end - track->first, sizeof *spans, span_compare);
    track->start_ns = spans[track->first].start_ns;
    uint64_t length_ns = spans[track->end - 1].start_ns - track->start_ns;
    while (length_ns >> track->step_bits > track->end - track->first)
        track->step_bits++;
    track->first_step = index->steps.count;
    for (size_t at = track->first; at < track->end; at++) {
        spans[at].enclosing = span_around(index, at, spans[at].thread, spans[at].start_ns);
        for (; track->step_count <= (spans[at].start_ns - track->start_ns) >> track->step_bits;
             track->step_count++)
            vector_push(&index->steps, at);
    }
    vector_push(&index->steps, track->end);
}

struct task_index task_index_of(const struct profile *profile)
{
    struct task_index index = {.first_rows = first_rows_of(profile)};
    vector_resize(&index.tracks, profile->threads.count + 1);
    deal_spans(&index, profile);
    FOR_EACH (track, &index.tracks)
        if (track->first < track->end)
            order_track(&index, track);
    return index;
}

size_t task_span_at(const struct task_index *index, uint32_t thread, uint64_t time_ns)
{
    const struct task_track *track = index->spans.count ? track_of(index, thread) : NULL;
    if (!track || !track->step_count || time_ns < track->start_ns)
        return 0;
    const size_t *step =
        &index->steps.items[track->first_step + MIN((time_ns - track->start_ns) >> track->step_bits,
                                                    track->step_count - 1)];
    size_t low = step[0], high = step[1];
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (index->spans.items[middle].start_ns <= time_ns)
            low = middle + 1;
        else
            high = middle;
    }
    return span_around(index, low, first_row(index, thread), time_ns);
}

void task_index_cleanup(struct task_index *index)
{
    vector_free(&index->spans);
    vector_free(&index->first_rows);
    vector_free(&index->tracks);
    vector_free(&index->steps);
}
