/* Cost over time, for the whole view and for lanes of threads. The time filter does not apply. */
#pragma once

#include "query/view.h"

/* The threads whose names differ only in a closing number, or one of them. */
struct lane {
    const char *name;
    uint32_t thread; /* NO_THREAD for a group of several */
    uint32_t thread_count;
    bool is_member; /* of the open group above it */
    uint64_t weight;
    uint64_t start_ns, end_ns;
    size_t group;
};

struct timeline {
    VECTOR(struct lane) lanes; /* by weight, with each open group's members after it */
    u32_vector group_of_thread;
    size_t group_count;
    struct string_pool names;
};

struct time_grid {
    uint64_t from_ns, to_ns;
    size_t count;
};

/* The view tells threads apart. */
void timeline_open(struct timeline *timeline, const struct view *view,
                   const string_list *open_groups);
/* `grid.count` weights for the whole view, then as many for each of these lanes. */
NEVER_NULL double *timeline_measure(const struct timeline *timeline, const struct view *view,
                                    struct time_grid grid, size_t first_lane, size_t lane_count);
void timeline_cleanup(struct timeline *timeline);

/* For each number of busy CPUs, the time that had it. Pauses are left out. */
u64_vector busy_cpu_histogram(const struct view *view);
