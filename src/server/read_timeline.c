#include "base/io.h"
#include "query/timeline.h"
#include "server/readers.h"

enum { CELL_LIMIT = 4096, LANE_LIMIT = 200 };

/* Whole numbers are far shorter to send, and a unit of weight is too fine to see. */
static json_t *json_cells(const double *cells, size_t count)
{
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(array, json_integer((json_int_t)MIN(cells[i] + 0.5, 1e18)));
    return array;
}

static json_t *json_lane(const struct profile *profile, const struct lane *lane, json_t *cells)
{
    return json_pack(
        "{s:o, s:o, s:I, s:b, s:I, s:f, s:f, s:o}", "name", json_text(lane->name), "tid",
        lane->thread == NO_THREAD ? json_null()
                                  : json_integer(profile->threads.items[lane->thread].tid),
        "thread_count", (json_int_t)lane->thread_count, "is_member", lane->is_member, "weight",
        (json_int_t)lane->weight, "start_time", (double)lane->start_ns / (double)NS_PER_SECOND,
        "end_time", (double)lane->end_ns / (double)NS_PER_SECOND, "cells", cells);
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
    timeline_open(&timeline, &desk->by_thread, &open_groups);
    TRY(exchange_number(exchange, "first", timeline.lanes.count, &first));
    TRY(exchange_number(exchange, "count", MIN(timeline.lanes.count - first, LANE_LIMIT), &count));
    SCOPED(heap)
    double *cells = timeline_measure(&timeline, &desk->view, grid, (size_t)first, (size_t)count);
    json_t *lanes = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(lanes,
                              json_lane(profile, &timeline.lanes.items[first + i],
                                        json_cells(cells + (i + 1) * grid.count, grid.count)));
    return exchange_reply(exchange, json_pack("{s:f, s:f, s:o, s:I, s:I, s:o}", "from",
                                              (double)grid.from_ns / (double)NS_PER_SECOND, "to",
                                              (double)grid.to_ns / (double)NS_PER_SECOND, "total",
                                              json_cells(cells, grid.count), "lane_count",
                                              (json_int_t)timeline.lanes.count, "first",
                                              (json_int_t)first, "lanes", lanes));
}
