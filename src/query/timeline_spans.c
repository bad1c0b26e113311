#include "query/timeline_spans.h"

#include "query/tasks.h"

static uint64_t place_of(uint32_t thread, uint32_t depth)
{
    return (uint64_t)(depth + 1) << 32 | thread;
}

static span_list *row_at(struct span_rows *rows, struct map *places, uint64_t place,
                         struct span_row row)
{
    if (!map_get(places, place)) {
        vector_push(&rows->rows, row);
        map_put(places, place, rows->rows.count);
    }
    return &rows->rows.items[map_get(places, place) - 1].spans;
}

static int span_compare(const void *left, const void *right)
{
    return COMPARE(((const struct span *)left)->start_ns, ((const struct span *)right)->start_ns);
}

static void add_frames(struct span_rows *rows, const struct profile *profile)
{
    SCOPED(map) struct map by_name = {0};
    FOR_EACH (frame, &profile->intervals) {
        if (frame->kind != INTERVAL_FRAME)
            continue;
        span_list *spans =
            row_at(rows, &by_name, (uintptr_t)frame->name, (struct span_row){.thread = NO_THREAD});
        vector_push(spans, (struct span){frame->start_ns, frame->start_ns + frame->duration_ns,
                                         frame->name, 1});
    }
    FOR_EACH (row, &rows->rows)
        vector_sort(&row->spans, span_compare);
}

static void add_tasks(struct span_rows *rows, const struct profile *profile)
{
    SCOPED(task_index) struct task_index index = task_index_of(profile);
    FOR_EACH (task, &index.spans) {
        uint32_t depth = 0;
        for (size_t outer = task->enclosing; outer && depth < SPAN_DEPTH_LIMIT;
             outer = index.spans.items[outer - 1].enclosing)
            depth++;
        rows->hides_deeper_tasks |= depth == SPAN_DEPTH_LIMIT;
        if (depth == SPAN_DEPTH_LIMIT || task->thread == NO_THREAD)
            continue;
        span_list *spans = row_at(rows, &rows->by_place, place_of(task->thread, depth),
                                  (struct span_row){.thread = task->thread, depth});
        vector_push(spans, (struct span){task->start_ns, task->end_ns, task->name, 1});
    }
}

void span_rows_make(struct span_rows *rows, const struct profile *profile)
{
    if (rows->is_made)
        return;
    rows->is_made = true;
    add_frames(rows, profile);
    add_tasks(rows, profile);
}

const struct span_row *span_rows_find(const struct span_rows *rows, uint32_t thread, uint32_t depth)
{
    uint64_t row = map_get(&rows->by_place, place_of(thread, depth));
    return row ? &rows->rows.items[row - 1] : NULL;
}

span_list spans_within(const struct span_row *row, uint64_t from_ns, uint64_t to_ns,
                       uint64_t grain_ns)
{
    span_list shown = {0};
    bool may_join = false;
    FOR_EACH (span, &row->spans) {
        if (span->end_ns < from_ns || span->start_ns >= to_ns)
            continue;
        bool is_brief = span->end_ns - span->start_ns < grain_ns;
        struct span *last = may_join ? vector_last(&shown) : NULL;
        if (is_brief && last && span->start_ns < last->end_ns + grain_ns) {
            last->end_ns = MAX(last->end_ns, span->end_ns);
            last->name = last->name == span->name ? span->name : NULL;
            last->count++;
        } else {
            vector_push(&shown, *span);
        }
        may_join = is_brief;
    }
    return shown;
}

void span_rows_cleanup(struct span_rows *rows)
{
    FOR_EACH (row, &rows->rows)
        vector_free(&row->spans);
    vector_free(&rows->rows);
    map_cleanup(&rows->by_place);
}
