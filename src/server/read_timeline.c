#include "base/io.h"
#include "formats/report_data.h"
#include "query/timeline_cells.h"
#include "query/wait_caller.h"
#include "query/waits.h"
#include "server/readers.h"
#include "symbols/demangle.h"

enum { CELL_LIMIT = 4096, LANE_LIMIT = 200 };

struct drawing {
    const struct view *view;
    struct time_grid grid;
    struct timeline_cells cells;
    struct caller_finder finder;
    json_t *waits;
    struct map wait_of_site; /* an index into `waits`, plus one */
};

static void drawing_cleanup(struct drawing *drawing)
{
    timeline_cells_cleanup(&drawing->cells);
    caller_finder_cleanup(&drawing->finder);
    map_cleanup(&drawing->wait_of_site);
}

/* Whole numbers are far shorter to send, and a unit of weight is too fine to see. */
static json_t *json_cells(const struct drawing *drawing, const double *cells, size_t row)
{
    json_t *array = json_array();
    for (size_t i = row * drawing->grid.count; i < (row + 1) * drawing->grid.count; i++)
        json_array_append_new(array, json_integer((json_int_t)MIN(cells[i] + 0.5, 1e18)));
    return array;
}

/* Each site is spelled out once. */
static json_t *mention_wait(struct drawing *drawing, uint32_t id)
{
    const struct profile *profile = drawing->view->profile;
    if (!map_get(&drawing->wait_of_site, id)) {
        const struct stall_site *site = &profile->stall_index.sites.items[id];
        struct tally tally = caller_find(&drawing->finder, site->stack);
        tally.site = site;
        uint32_t waker =
            profile->frames.items[caller_find(&drawing->finder, site->waker_stack).frame].function;
        SCOPED(heap)
        char *text = wait_describe(profile, &tally),
             *name = name_without_parameters(profile->functions.items[waker].name);
        json_array_append_new(drawing->waits,
                              json_pack("{s:o, s:o}", "text", json_text(text), "waker",
                                        waker ? json_text(name) : json_null()));
        map_put(&drawing->wait_of_site, id, json_array_size(drawing->waits));
    }
    return json_integer((json_int_t)map_get(&drawing->wait_of_site, id) - 1);
}

static json_t *json_states(struct drawing *drawing, size_t row)
{
    const struct timeline_cells *cells = &drawing->cells;
    if (!cells->waiting)
        return json_null();
    json_t *waits = json_array();
    for (size_t i = 0; row && i < drawing->grid.count; i++) {
        const struct stall *stall = cells->longest[row * drawing->grid.count + i].stall;
        json_array_append_new(waits, stall ? mention_wait(drawing, stall->site) : json_null());
    }
    return json_pack("{s:o, s:o, s:o, s:o}", "running", json_cells(drawing, cells->running, row),
                     "preempted", json_cells(drawing, cells->preempted, row), "waiting",
                     json_cells(drawing, cells->waiting, row), "waits", waits);
}

static json_t *json_spans(struct time_grid grid, const struct span_row *row)
{
    SCOPED(vector)
    span_list spans =
        spans_within(row, grid.from_ns, grid.to_ns, (grid.to_ns - grid.from_ns) / grid.count);
    json_t *array = json_array();
    FOR_EACH (span, &spans)
        json_array_append_new(array, json_pack("[o, o, o, I]", json_seconds(span->start_ns),
                                               json_seconds(span->end_ns),
                                               span->name ? json_text(span->name) : json_null(),
                                               (json_int_t)span->count));
    return array;
}

static json_t *json_lane(struct drawing *drawing, const struct lane *lane, size_t row)
{
    static const char *const kinds[] = {"threads", "tasks", "frames", "events", "event"};
    const struct profile *profile = drawing->view->profile;
    bool has_cells = lane->kind == LANE_THREADS || lane->kind == LANE_EVENT;
    return json_pack("{s:s, s:o, s:o, s:I, s:b, s:I, s:o, s:o, s:o, s:o, s:o, s:i}", "kind",
                     kinds[lane->kind], "name", json_text(lane->name), "tid",
                     lane->thread == NO_THREAD
                         ? json_null()
                         : json_integer(profile->threads.items[lane->thread].tid),
                     "thread_count", (json_int_t)lane->thread_count, "is_member", lane->is_member,
                     "weight", (json_int_t)lane->weight, "start_time", json_seconds(lane->start_ns),
                     "end_time", json_seconds(lane->end_ns), "cells",
                     has_cells ? json_cells(drawing, drawing->cells.weight, row) : json_array(),
                     "states", lane->kind == LANE_THREADS ? json_states(drawing, row) : json_null(),
                     "spans", lane->spans ? json_spans(drawing->grid, lane->spans) : json_array(),
                     "depth", lane->spans ? (int)lane->spans->depth : 0);
}

static struct error *read_grid(const struct exchange *exchange, const struct profile_run *run,
                               struct time_grid *grid)
{
    const char *range = exchange_text(exchange, "range");
    struct selection zoom = {.from_ns = run->start_ns, .to_ns = UINT64_MAX};
    uint64_t count = 500;
    TRY(exchange_number(exchange, "cells", CELL_LIMIT, &count));
    if (range)
        TRY(selection_set_time_filter(&zoom, range));
    *grid = (struct time_grid){
        zoom.from_ns, zoom.to_ns == UINT64_MAX ? MAX(run->end_ns, zoom.from_ns + 1) : zoom.to_ns,
        (size_t)MAX(count, 1)};
    return NULL;
}

struct error *read_timeline(struct exchange *exchange, struct desk *desk)
{
    const struct profile *profile = desk->view.profile;
    struct time_grid grid;
    uint64_t first = 0, count = LANE_LIMIT;
    TRY(read_grid(exchange, &profile->run, &grid));
    SCOPED(string_list) string_list open_groups = {0};
    exchange_texts(exchange, "open", &open_groups);
    SCOPED(timeline) struct timeline timeline;
    span_rows_make(desk->spans, profile);
    timeline_open(&timeline, &desk->view, desk->spans, &open_groups);
    TRY(exchange_number(exchange, "first", timeline.lanes.count, &first));
    TRY(exchange_number(exchange, "count", MIN(timeline.lanes.count - first, LANE_LIMIT), &count));
    SCOPED(drawing)
    struct drawing drawing = {
        &desk->view, grid,
        timeline_measure(&timeline, &desk->view, grid, (size_t)first, (size_t)count),
        caller_finder_of(&desk->view), .waits = json_array()};
    json_t *lanes = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(lanes, json_lane(&drawing, &timeline.lanes.items[first + i], i + 1));
    return exchange_reply(exchange,
                          json_pack("{s:o, s:o, s:o, s:o, s:I, s:I, s:o, s:o, s:b}", "from",
                                    json_seconds(grid.from_ns), "to", json_seconds(grid.to_ns),
                                    "total", json_cells(&drawing, drawing.cells.weight, 0),
                                    "states", json_states(&drawing, 0), "lane_count",
                                    (json_int_t)timeline.lanes.count, "first", (json_int_t)first,
                                    "lanes", lanes, "waits", drawing.waits, "hides_deeper_tasks",
                                    desk->spans->hides_deeper_tasks));
}
