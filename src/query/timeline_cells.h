/* Cost over time, for the whole view and for lanes. The time filter does not apply. */
#pragma once

#include "query/timeline.h"

struct time_grid {
    uint64_t from_ns, to_ns;
    size_t count;
};

struct longest_wait {
    double time_ns; /* within the cell */
    const struct stall *stall;
};

/* Each has `grid.count` cells for the whole view, then as many for each lane. */
struct timeline_cells {
    double *weight; /* for the lane of an event, that event */
    /* These are NULL unless the profile has waits. */
    double *running, *preempted, *waiting;
    struct longest_wait *longest; /* left empty for the whole view */
};

struct timeline_cells timeline_measure(const struct timeline *timeline, const struct view *view,
                                       struct time_grid grid, size_t first_lane, size_t lane_count);
void timeline_cells_cleanup(struct timeline_cells *cells);

/* For each number of busy CPUs, the time that had it. Pauses are left out. */
u64_vector busy_cpu_histogram(const struct view *view);
