#include "query/timeline_cells.h"

#include "query/sifting.h"

enum { HISTOGRAM_WINDOW_LIMIT = 1 << 20, PERIODS_IN_WINDOW = 5, CPU_LIMIT = 4096 };
/* The count of slices is fixed, since sums of reals depend on their order. */
enum { SLICES = 4, KEPT_CELL_LIMIT = 1 << 21 };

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

/* Where a thread's cost goes. Row 0 gathers the groups that are out of sight, and at last gets the
 * others. */
struct thread_rows {
    size_t group,
        own; /* the offsets of their first cells; `own` is 0 unless it is in sight as a member */
};

struct measuring {
    const struct view *view;
    struct time_grid grid;
    double scale;
    const struct lane *lanes;
    size_t lane_count;
    struct thread_rows *rows; /* by thread */
};

static struct thread_rows *rows_of_threads(const struct timeline *timeline,
                                           const struct measuring *measuring)
{
    SCOPED(heap) size_t *group_rows = xcalloc(timeline->group_count + 1, sizeof *group_rows);
    struct thread_rows *rows = xcalloc(timeline->group_of_thread.count + 1, sizeof *rows);
    for (size_t id = 0; id < measuring->lane_count; id++) {
        const struct lane *lane = &measuring->lanes[id];
        if (lane->kind == LANE_THREADS)
            *(lane->is_member ? &rows[lane->thread].own : &group_rows[lane->group]) =
                (id + 1) * measuring->grid.count;
    }
    for (size_t thread = 0; thread < timeline->group_of_thread.count; thread++)
        rows[thread].group = group_rows[timeline->group_of_thread.items[thread]];
    return rows;
}

static size_t cell_count(const struct measuring *measuring)
{
    return (measuring->lane_count + 1) * measuring->grid.count;
}

static double *new_cells(const struct measuring *measuring)
{
    return xcalloc(cell_count(measuring), sizeof(double));
}

static inline void spread_for(double *cells, struct thread_rows rows, struct stretch stretch)
{
    spread(cells + rows.group, stretch);
    if (rows.own)
        spread(cells + rows.own, stretch);
}

static void add_cells(double *cells, const double *more, size_t count)
{
    for (size_t cell = 0; cell < count; cell++)
        cells[cell] += more[cell];
}

static void complete_total(const struct measuring *measuring, double *cells)
{
    for (size_t id = 0; id < measuring->lane_count; id++)
        if (measuring->lanes[id].kind == LANE_THREADS && !measuring->lanes[id].is_member)
            add_cells(cells, cells + (id + 1) * measuring->grid.count, measuring->grid.count);
}

/* Spreads the samples of one event over a grid. */
struct pouring {
    const struct view *view;
    struct time_grid grid;
    size_t event;
    const struct thread_rows *rows; /* by thread; NULL if all goes into the first row */
    size_t cell_count;
    double *cells[SLICES];
};

static void pour_batch(void *context, size_t slice, const struct sample_batch *batch)
{
    const struct pouring *pouring = context;
    const struct view *view = pouring->view;
    const struct thread_rows *rows = pouring->rows;
    struct time_grid grid = pouring->grid;
    double *cells = pouring->cells[slice], scale = cells_per_ns(grid);
    size_t event = pouring->event;
    for (size_t at = 0; at < batch->count; at++) {
        const struct profile_sample *sample = batch->items[at];
        sample_fetch_next(sample);
        if (view_sample_is_of(view, sample, event))
            spread_for(cells, rows ? rows[sample->thread] : (struct thread_rows){0},
                       stretch_of(grid, scale, sample->time_ns, view_sample_value(view, sample),
                                  COST_FIRST_EVENT + (size_t)sample->event == view->time));
    }
}

/*
 * Makes the very same sums as pour_batch, of unscaled time in one row. Most samples lie within the
 * cell of the one before, which therefore stays in a register.
 */
static void pour_time(void *context, size_t slice, const struct sample_batch *batch)
{
    const struct pouring *pouring = context;
    const struct time_grid grid = pouring->grid;
    const double scale = cells_per_ns(grid), per_cell = 1 / scale;
    size_t event = pouring->event - COST_FIRST_EVENT, cell = 0;
    double *cells = pouring->cells[slice], sum = cells[0], low = 0, high = 1;
    for (size_t at = 0, count = batch->count; at < count; at++) {
        const struct profile_sample *sample = batch->items[at];
        sample_fetch_next(sample);
        if (sample->event != event)
            continue;
        double end = (double)(int64_t)(sample->time_ns - grid.from_ns) * scale,
               start = end - (double)(int64_t)sample->value * scale;
        if (start >= low && end <= high && start < end) {
            sum += per_cell * (end - start);
            continue;
        }
        cells[cell] = sum;
        spread(cells, stretch_of(grid, scale, sample->time_ns, sample->value, true));
        cell = (size_t)(int)MIN(MAX(end, 0), (double)(int)(grid.count - 1));
        low = (int)cell;
        high = low + 1;
        sum = cells[cell];
    }
    cells[cell] = sum;
}

static void pour(struct pouring pouring, const struct sieve *sieve, double *cells)
{
    const struct view *view = pouring.view;
    uint64_t reach_ns =
        view->time ? sieve->census->events.items[view->time - COST_FIRST_EVENT].greatest : 0;
    struct time_range range = {pouring.grid.from_ns, pouring.grid.to_ns};
    range.to_ns += MIN(MAX(reach_ns, 1), UINT64_MAX - range.to_ns);
    SCOPED(sifting) struct sifting sifting = sifting_of(sieve, range, SLICES);
    for (size_t slice = 0; slice < sifting.slice_count; slice++)
        pouring.cells[slice] = slice ? xcalloc(pouring.cell_count, sizeof *cells) : cells;
    size_t event = pouring.event - COST_FIRST_EVENT;
    bool is_plain_time = !pouring.rows && pouring.event == view->time &&
                         event < view->intakes.count && view->intakes.items[event].scale == 1;
    sifting_run(&sifting, is_plain_time ? pour_time : pour_batch, &pouring);
    for (size_t slice = 1; slice < sifting.slice_count; slice++) {
        add_cells(cells, pouring.cells[slice], pouring.cell_count);
        free(pouring.cells[slice]);
    }
}

/* Each thread's cells on the latest grid. Filters on time and threads only pick among them. */
struct thread_cells {
    struct time_grid grid;
    size_t event;
    double cells[];
};

static const double *cells_of_threads(const struct view *view, struct time_grid grid, size_t event)
{
    const struct profile *profile = view->profile;
    struct thread_cells *kept = view->ground->cells.value;
    if (kept && kept->event == event && kept->grid.from_ns == grid.from_ns &&
        kept->grid.to_ns == grid.to_ns && kept->grid.count == grid.count)
        return kept->cells;
    free(kept);
    size_t count = profile->threads.count * grid.count;
    kept = xcalloc(1, sizeof *kept + count * sizeof *kept->cells);
    *kept = (struct thread_cells){grid, event};
    view->ground->cells = (struct keepsake){kept, free};
    SCOPED(heap) struct thread_rows *rows = xcalloc(profile->threads.count, sizeof *rows);
    for (size_t thread = 0; thread < profile->threads.count; thread++)
        rows[thread].group = thread * grid.count;
    pour((struct pouring){view, grid, event, rows, .cell_count = count},
         &(struct sieve){profile, .census = view->sieve.census,
                         .sample_limit = profile->samples.count},
         kept->cells);
    return kept->cells;
}

static void measure_samples(const struct measuring *measuring, size_t event, double *cells)
{
    const struct view *view = measuring->view;
    size_t threads = view->profile->threads.count, count = measuring->grid.count;
    if (!selection_takes_whole_threads(view->selection) || view->sieve.row_bits ||
        threads * count > KEPT_CELL_LIMIT) {
        pour((struct pouring){view, measuring->grid, event, measuring->rows,
                              .cell_count = cell_count(measuring)},
             &view->sieve, cells);
        complete_total(measuring, cells);
        return;
    }
    const double *own = cells_of_threads(view, measuring->grid, event);
    for (size_t thread = 0; thread < threads; thread++, own += count) {
        struct thread_rows rows = measuring->rows[thread];
        if (view->sieve.takes_thread[thread])
            add_cells(cells + rows.group, own, count);
        if (view->sieve.takes_thread[thread] && rows.own)
            add_cells(cells + rows.own, own, count);
    }
    complete_total(measuring, cells);
}

static void measure_events(const struct measuring *measuring, double *cells)
{
    struct time_grid grid = measuring->grid;
    for (size_t id = 0; id < measuring->lane_count; id++)
        if (measuring->lanes[id].kind == LANE_EVENT)
            pour((struct pouring){measuring->view, grid, measuring->lanes[id].event,
                                  .cell_count = grid.count},
                 &measuring->view->sieve, cells + (id + 1) * grid.count);
}

/* `density` is the weight of each of its nanoseconds. */
static inline struct stretch stretch_between(const struct measuring *measuring, uint64_t start_ns,
                                             uint64_t end_ns, double density)
{
    struct stretch stretch =
        stretch_of(measuring->grid, measuring->scale, end_ns, end_ns - start_ns, true);
    stretch.per_cell *= density;
    return stretch;
}

static inline void note_wait(struct longest_wait *cells, struct stretch stretch,
                             const struct stall *stall)
{
    for (double at = stretch.start; at < stretch.end;) {
        int cell = (int)at;
        double next = MIN((double)(cell + 1), stretch.end),
               time_ns = stretch.per_cell * (next - at);
        if (time_ns > cells[cell].time_ns)
            cells[cell] = (struct longest_wait){time_ns, stall};
        at = next;
    }
}

static void measure_stalls(const struct measuring *measuring, struct timeline_cells *cells)
{
    const struct view *view = measuring->view;
    const struct stall_index *index = &view->profile->stall_index;
    bool counts = view->weight == view->stalls + WAIT_COUNT;
    FOR_EACH (stall, &index->stalls) {
        if (stall->end_ns <= measuring->grid.from_ns || stall->start_ns >= measuring->grid.to_ns ||
            !sieve_takes_stall(&view->sieve, stall))
            continue;
        struct thread_rows rows = measuring->rows[stall->thread];
        struct stretch stretch =
            stretch_between(measuring, stall->start_ns, stall->end_ns, stall_density(stall));
        bool is_wait = index->sites.items[stall->site].kind;
        spread_for(is_wait ? cells->waiting : cells->preempted, rows, stretch);
        if (is_wait && rows.group)
            note_wait(cells->longest + rows.group, stretch, stall);
        if (is_wait && rows.own)
            note_wait(cells->longest + rows.own, stretch, stall);
        uint64_t span_ns = stall->count > 1 ? MAX(stall->end_ns - stall->start_ns, 1) : 1;
        if (is_wait && counts)
            spread_for(cells->weight, rows,
                       stretch_between(measuring, stall->start_ns, stall->start_ns + span_ns,
                                       stall->count / (double)span_ns));
    }
    complete_total(measuring, cells->waiting);
    complete_total(measuring, cells->preempted);
    complete_total(measuring, cells->weight);
}

/* A thread runs whenever it is alive, observed and not stalled, which is finer than its samples. */
static void measure_running(const struct measuring *measuring, struct timeline_cells *cells)
{
    const struct view *view = measuring->view;
    const struct profile *profile = view->profile;
    if (!selection_takes_whole_threads(view->selection)) {
        measure_samples(measuring, view->time, cells->running);
        return;
    }
    for (size_t id = 0; id < profile->threads.count; id++) {
        const struct profile_thread *thread = &profile->threads.items[id];
        uint64_t start_ns = MAX(thread->start_ns, profile->run.start_ns),
                 end_ns = thread->end_ns ? thread->end_ns : profile->run.end_ns;
        if (!view->sieve.takes_thread[id] || end_ns <= start_ns)
            continue;
        spread_for(cells->running, measuring->rows[id],
                   stretch_between(measuring, start_ns, end_ns, 1));
        FOR_EACH (pause, &profile->stall_index.pauses)
            if (pause->start_ns < end_ns && pause->end_ns > start_ns)
                spread_for(cells->running, measuring->rows[id],
                           stretch_between(measuring, MAX(start_ns, pause->start_ns),
                                           MIN(end_ns, pause->end_ns), -1));
    }
    complete_total(measuring, cells->running);
    for (size_t cell = 0; cell < cell_count(measuring); cell++)
        cells->running[cell] =
            MAX(cells->running[cell] - cells->waiting[cell] - cells->preempted[cell], 0);
}

struct timeline_cells timeline_measure(const struct timeline *timeline, const struct view *view,
                                       struct time_grid grid, size_t first_lane, size_t lane_count)
{
    struct measuring measuring = {view, grid, cells_per_ns(grid),
                                  lane_count ? timeline->lanes.items + first_lane : NULL,
                                  .lane_count = lane_count};
    SCOPED(heap) struct thread_rows *rows = rows_of_threads(timeline, &measuring);
    measuring.rows = rows;
    struct timeline_cells cells = {.weight = new_cells(&measuring)};
    size_t stall_event =
        view_is_stall_event(view, view->weight) ? view->weight - view->stalls : STALL_EVENT_COUNT;
    if (view->stalls) {
        cells = (struct timeline_cells){cells.weight, new_cells(&measuring), new_cells(&measuring),
                                        new_cells(&measuring),
                                        xcalloc(cell_count(&measuring), sizeof *cells.longest)};
        measure_stalls(&measuring, &cells);
        measure_running(&measuring, &cells);
    }
    if (stall_event >= WALL_TIME)
        measure_samples(&measuring, stall_event == WALL_TIME ? view->time : view->weight,
                        cells.weight);
    if (cells.waiting && (stall_event == WALL_TIME || stall_event == WAIT_TIME))
        add_cells(cells.weight, cells.waiting, cell_count(&measuring));
    if (cells.preempted && (stall_event == WALL_TIME || stall_event == PREEMPTED_TIME))
        add_cells(cells.weight, cells.preempted, cell_count(&measuring));
    measure_events(&measuring, cells.weight);
    return cells;
}

void timeline_cells_cleanup(struct timeline_cells *cells)
{
    free(cells->weight);
    free(cells->running);
    free(cells->preempted);
    free(cells->waiting);
    free(cells->longest);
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
    pour((struct pouring){view, grid, view->time, .cell_count = grid.count}, &view->sieve, busy);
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
