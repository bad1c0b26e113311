#include "query/timeline.h"

#include "query/hw_counts.h"

#include <ctype.h>

static const char *group_name(struct timeline *timeline, const char *name)
{
    size_t length = strlen(name);
    while (length && isdigit((unsigned char)name[length - 1]))
        length--;
    SCOPED(heap)
    char *pattern = length && name[length] ? xasprintf("%.*s#", (int)length, name) : xstrdup(name);
    return string_pool_intern(&timeline->names, pattern);
}

static int lane_compare(const void *left, const void *right)
{
    const struct lane *a = left, *b = right;
    if (a->weight != b->weight)
        return COMPARE(b->weight, a->weight);
    return a->group != b->group ? COMPARE(a->group, b->group) : COMPARE(a->thread, b->thread);
}

static void join_group(struct lane *group, const struct lane *member)
{
    group->thread_count++;
    group->weight += member->weight;
    group->start_ns = MIN(group->start_ns, member->start_ns);
    group->end_ns = MAX(group->end_ns, member->end_ns);
    group->thread = group->thread_count == 1 ? member->thread : NO_THREAD;
}

static bool has_lane(const struct profile_event *event, const struct profile *profile)
{
    return event->period && !event_is_absent(profile, event);
}

static void add_event_lanes(struct timeline *timeline, const struct view *view, bool is_open)
{
    const struct profile *profile = view->profile;
    struct lane lane = {EVENTS_GROUP, NO_THREAD, .start_ns = profile->run.start_ns,
                        profile->run.end_ns, .kind = LANE_EVENTS};
    FOR_EACH (event, &profile->events)
        lane.weight += has_lane(event, profile);
    if (lane.weight < 2)
        return;
    vector_push(&timeline->lanes, lane);
    lane.kind = LANE_EVENT;
    lane.is_member = true;
    FOR_EACH (event, &profile->events) {
        lane.name = event->name;
        lane.event = COST_FIRST_EVENT + (size_t)(event - profile->events.items);
        lane.weight = view->total[lane.event];
        if (is_open && has_lane(event, profile))
            vector_push(&timeline->lanes, lane);
    }
}

static void add_frame_lanes(struct timeline *timeline, const struct span_rows *spans)
{
    FOR_EACH (row, &spans->rows)
        if (row->thread == NO_THREAD)
            vector_push(&timeline->lanes,
                        (struct lane){row->spans.items[0].name, NO_THREAD,
                                      .weight = row->spans.count, row->spans.items[0].start_ns,
                                      vector_last(&row->spans)->end_ns, .kind = LANE_FRAMES,
                                      .spans = row});
}

static void add_thread_lanes(struct timeline *timeline, struct lane lane,
                             const struct span_rows *spans)
{
    vector_push(&timeline->lanes, lane);
    lane.kind = LANE_TASKS;
    for (uint32_t depth = 0; (lane.spans = span_rows_find(spans, lane.thread, depth)); depth++) {
        lane.weight = lane.spans->spans.count;
        vector_push(&timeline->lanes, lane);
    }
}

void timeline_open(struct timeline *timeline, const struct view *view,
                   const struct span_rows *spans, const string_list *open_groups)
{
    const struct profile *profile = view->profile;
    SCOPED(vector) VECTOR(struct lane) threads = {0}, groups = {0};
    SCOPED(map) struct map by_name = {0};
    *timeline = (struct timeline){0};
    add_event_lanes(timeline, view, string_list_has(open_groups, EVENTS_GROUP));
    add_frame_lanes(timeline, spans);
    vector_reserve(&groups, 1);
    vector_resize(&timeline->group_of_thread, profile->threads.count);
    for (uint32_t id = 0; id < profile->threads.count; id++) {
        const struct profile_thread *thread = &profile->threads.items[id];
        const char *name = group_name(timeline, thread->name);
        if (!map_get(&by_name, (uintptr_t)name)) {
            vector_push(&groups,
                        (struct lane){name, .start_ns = UINT64_MAX, .group = groups.count});
            map_put(&by_name, (uintptr_t)name, groups.count);
        }
        timeline->group_of_thread.items[id] = (uint32_t)map_get(&by_name, (uintptr_t)name) - 1;
        vector_push(&threads,
                    (struct lane){thread->name, id, 1, true,
                                  view_thread_cost(view, id)[view->weight], thread->start_ns,
                                  thread->end_ns ? thread->end_ns : profile->run.end_ns,
                                  .group = timeline->group_of_thread.items[id]});
    }
    vector_sort(&threads, lane_compare);
    FOR_EACH (thread, &threads)
        join_group(&groups.items[thread->group], thread);
    timeline->group_count = groups.count;
    vector_sort(&groups, lane_compare);
    FOR_EACH (group, &groups) {
        bool is_open = group->thread_count > 1 && string_list_has(open_groups, group->name);
        if (group->thread != NO_THREAD)
            group->name = profile->threads.items[group->thread].name;
        add_thread_lanes(timeline, *group, spans);
        for (size_t id = 0; is_open && id < threads.count; id++)
            if (threads.items[id].group == group->group)
                add_thread_lanes(timeline, threads.items[id], spans);
    }
}

void timeline_cleanup(struct timeline *timeline)
{
    vector_free(&timeline->lanes);
    vector_free(&timeline->group_of_thread);
    string_pool_cleanup(&timeline->names);
}
