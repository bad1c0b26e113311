/* The lanes of the timeline: events, frames, and threads with their tasks. */
#pragma once

#include "query/timeline_spans.h"
#include "query/view.h"

/* Among the open groups, it stands for the events. */
#define EVENTS_GROUP "[events]"

enum lane_kind {
    LANE_THREADS, /* those whose names differ only in a closing number, or one of them */
    LANE_TASKS,   /* of the thread above, at one depth */
    LANE_FRAMES,
    LANE_EVENTS, /* the heading of the next kind */
    LANE_EVENT,
};

struct lane {
    const char *name;
    uint32_t thread; /* NO_THREAD unless it shows just one */
    uint32_t thread_count;
    bool is_member; /* of the open group above it */
    uint64_t weight;
    uint64_t start_ns, end_ns;
    size_t group;
    enum lane_kind kind;
    size_t event; /* the index within a cost */
    const struct span_row *spans;
};

struct timeline {
    VECTOR(struct lane) lanes; /* threads by weight, with each open group's members after it */
    u32_vector group_of_thread;
    size_t group_count;
    struct string_pool names;
};

void timeline_open(struct timeline *timeline, const struct view *view,
                   const struct span_rows *spans, const string_list *open_groups);
void timeline_cleanup(struct timeline *timeline);
