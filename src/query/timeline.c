#include "query/timeline.h"

#include <ctype.h>

enum { HISTOGRAM_WINDOW_LIMIT = 1 << 20, PERIODS_IN_WINDOW = 5, CPU_LIMIT = 4096 };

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

void timeline_open(struct timeline *timeline, const struct view *view,
                   const string_list *open_groups)
{
    const struct profile *profile = view->profile;
    SCOPED(vector) VECTOR(struct lane) threads = {0}, groups = {0};
    SCOPED(map) struct map by_name = {0};
    *timeline = (struct timeline){0};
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
        vector_push(&threads, (struct lane){thread->name, id, 1, true, 0, thread->start_ns,
                                            thread->end_ns ? thread->end_ns : profile->run.end_ns,
                                            timeline->group_of_thread.items[id]});
    }
    for (size_t id = 0; id < view->tallies.count && threads.items; id++)
        threads.items[view->tallies.items[id].thread].weight +=
            view_cost(view, &view->tallies.items[id])[view->weight];
    vector_sort(&threads, lane_compare);
    FOR_EACH (thread, &threads)
        join_group(&groups.items[thread->group], thread);
    timeline->group_count = groups.count;
    vector_sort(&groups, lane_compare);
    FOR_EACH (group, &groups) {
        bool is_open = group->thread_count > 1 && string_list_has(open_groups, group->name);
        if (group->thread != NO_THREAD)
            group->name = profile->threads.items[group->thread].name;
        vector_push(&timeline->lanes, *group);
        for (size_t id = 0; is_open && id < threads.count; id++)
            if (threads.items[id].group == group->group)
                vector_push(&timeline->lanes, threads.items[id]);
    }
}

/* Where a stretch of time lies on a grid, in cells. */
struct stretch {
    double start, end;
    double per_cell; /* its weight over a whole cell */
};

static double cells_per_ns(struct time_grid grid)
{
    return (double)grid.count / (double)(grid.to_ns - grid.from_ns);
}

/* A sample stands for the CPU time before it. Spread over that, it looks right at any zoom. */
static inline struct stretch stretch_of(struct time_grid grid, double scale, uint64_t end_ns,
                                        uint64_t weight, bool is_time)
{
    double end = (double)(int64_t)(end_ns - grid.from_ns) * scale,
           length = (is_time ? (double)(int64_t)weight : 1) * scale;
    return (struct stretch){MAX(end - length, 0), MIN(end, (double)(int64_t)grid.count),
                            (is_time ? 1 : (double)weight) * (1 / scale)};
}

static inline void spread(double *cells, struct stretch stretch)
{
    for (double at = stretch.start; at < stretch.end;) {
        int cell = (int)at;
        double next = MIN((double)(cell + 1), stretch.end);
        cells[cell] += stretch.per_cell * (next - at);
        at = next;
    }
}

static bool is_taken(const struct view *view, const struct profile_sample *sample, size_t cost)
{
    return sample->event + (size_t)COST_FIRST_EVENT == cost && sieve_takes(&view->sieve, sample);
}

double *timeline_measure(const struct timeline *timeline, const struct view *view,
                         struct time_grid grid, size_t first_lane, size_t lane_count)
{
    const struct profile *profile = view->profile;
    double *cells = xcalloc((lane_count + 1) * grid.count, sizeof *cells);
    SCOPED(heap) size_t *group_rows = xcalloc(timeline->group_count + 1, sizeof *group_rows);
    SCOPED(heap) size_t *thread_rows = xcalloc(profile->threads.count + 1, sizeof *thread_rows);
    for (size_t row = 1; row <= lane_count; row++) {
        const struct lane *lane = &timeline->lanes.items[first_lane + row - 1];
        *(lane->is_member ? &thread_rows[lane->thread] : &group_rows[lane->group]) = row;
    }
    bool is_time = view->weight == view->time;
    double scale = cells_per_ns(grid);
    FOR_EACH (sample, &profile->samples) {
        if (sample->time_ns < grid.from_ns || !is_taken(view, sample, view->weight))
            continue;
        size_t group_row = group_rows[timeline->group_of_thread.items[sample->thread]];
        struct stretch stretch = stretch_of(grid, scale, sample->time_ns, sample->value, is_time);
        /* Row 0 gathers the groups that are out of sight, and gets the others below. */
        spread(cells + group_row * grid.count, stretch);
        if (thread_rows[sample->thread])
            spread(cells + thread_rows[sample->thread] * grid.count, stretch);
    }
    for (size_t group = 0; group < timeline->group_count; group++)
        for (size_t cell = 0; group_rows[group] && cell < grid.count; cell++)
            cells[cell] += cells[group_rows[group] * grid.count + cell];
    return cells;
}

void timeline_cleanup(struct timeline *timeline)
{
    vector_free(&timeline->lanes);
    vector_free(&timeline->group_of_thread);
    string_pool_cleanup(&timeline->names);
}

u64_vector busy_cpu_histogram(const struct view *view)
{
    const struct profile *profile = view->profile;
    const struct selection *selection = view->selection;
    struct time_grid grid = {profile->run.start_ns, profile->run.end_ns, 0};
    u64_vector histogram = {0};
    if (selection->has_time_range)
        grid = (struct time_grid){MAX(grid.from_ns, selection->from_ns),
                                  MIN(grid.to_ns, selection->to_ns), 0};
    if (!view->time || grid.to_ns <= grid.from_ns)
        return histogram;
    uint64_t cpu_count;
    if (!text_to_u64(profile_property(profile, "cpu_count"), &cpu_count))
        cpu_count = CPU_LIMIT;
    uint64_t period_ns = profile->events.items[view->time - COST_FIRST_EVENT].period;
    grid.count = (size_t)MIN((grid.to_ns - grid.from_ns) / period_ns / PERIODS_IN_WINDOW + 1,
                             HISTOGRAM_WINDOW_LIMIT);
    SCOPED(heap)
    double *busy = xcalloc(grid.count, sizeof *busy), *paused = xcalloc(grid.count, sizeof *paused);
    double scale = cells_per_ns(grid);
    FOR_EACH (sample, &profile->samples)
        if (is_taken(view, sample, view->time))
            spread(busy, stretch_of(grid, scale, sample->time_ns, sample->value, true));
    FOR_EACH (pause, &profile->intervals)
        if (pause->kind == INTERVAL_PAUSE)
            spread(paused, stretch_of(grid, scale, pause->start_ns + pause->duration_ns,
                                      pause->duration_ns, true));
    for (size_t cell = 0; cell < grid.count; cell++) {
        double active_ns = (double)(grid.to_ns - grid.from_ns) / (double)grid.count - paused[cell];
        if (active_ns < (double)period_ns)
            continue;
        /* Threads that share a CPU can each be sampled for time that began before the window. */
        size_t cpus = (size_t)MIN(busy[cell] / active_ns + 0.5, (double)MIN(cpu_count, CPU_LIMIT));
        if (cpus >= histogram.count)
            vector_resize(&histogram, cpus + 1);
        histogram.items[cpus] += (uint64_t)active_ns;
    }
    return histogram;
}
