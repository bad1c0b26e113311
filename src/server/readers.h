/* The questions that the page asks of a view. */
#pragma once

#include "server/replies.h"

MUST_USE desk_reader read_overview, read_summary, read_listing, read_export, read_outline,
    read_stacks, read_flame, read_timeline;

/* A function's name, shortened. */
json_t *json_label(const char *name);
/* Its id, names, module and place. */
json_t *json_function(const struct profile *profile, uint32_t id);
/* Its id. It is spelled out once, in `functions` under that id. */
json_t *mention_function(json_t *functions, const struct profile *profile, uint32_t function);
/* The ids of the parameter "path", such as "3.17.4". */
MUST_USE struct error *read_path(const struct exchange *exchange, u64_vector *path);
/* The parameter "resolution" of a flame graph: at least 1. */
MUST_USE struct error *read_resolution(const struct exchange *exchange, size_t *resolution);
