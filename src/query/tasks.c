#include "query/tasks.h"

#include "base/hash.h"

static int span_compare(const void *left, const void *right)
{
    const struct task_span *a = left, *b = right;
    if (a->thread != b->thread)
        return COMPARE(a->thread, b->thread);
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

struct task_index task_index_of(const struct profile *profile)
{
    struct task_index index = {.first_rows = first_rows_of(profile)};
    FOR_EACH (interval, &profile->intervals)
        if (interval->kind == INTERVAL_TASK)
            vector_push(&index.spans,
                        (struct task_span){first_row(&index, interval->thread), interval->start_ns,
                                           interval->start_ns + interval->duration_ns,
                                           interval->name, 0});
    vector_sort(&index.spans, span_compare);
    FOR_EACH (span, &index.spans)
        span->enclosing =
            span_around(&index, (size_t)(span - index.spans.items), span->thread, span->start_ns);
    return index;
}

size_t task_span_at(const struct task_index *index, uint32_t thread, uint64_t time_ns)
{
    struct task_span moment = {.thread = first_row(index, thread), .start_ns = time_ns};
    size_t low = 0, high = index->spans.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (span_compare(&index->spans.items[middle], &moment) <= 0)
            low = middle + 1;
        else
            high = middle;
    }
    return span_around(index, low, moment.thread, time_ns);
}

const char *task_at(const struct task_index *index, uint32_t thread, uint64_t time_ns)
{
    size_t found = task_span_at(index, thread, time_ns);
    return found ? index->spans.items[found - 1].name : NULL;
}

void task_index_cleanup(struct task_index *index)
{
    vector_free(&index->spans);
    vector_free(&index->first_rows);
}
