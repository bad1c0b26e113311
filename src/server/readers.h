/* The questions that the page asks of a view. */
#pragma once

#include "server/library.h"

MUST_USE desk_reader read_overview, read_summary, read_listing, read_export, read_outline,
    read_stacks, read_flame, read_timeline;

/* Samples, then each event's value. */
json_t *json_cost(const struct view *view, const uint64_t *cost);
/* Its id, names, module and place. */
json_t *json_function(const struct profile *profile, uint32_t id);
/* The ids of the parameter "path", such as "3.17.4". */
MUST_USE struct error *read_path(const struct exchange *exchange, u64_vector *path);
