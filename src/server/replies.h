/* Parts that several replies about a result have. */
#pragma once

#include "query/warnings.h"
#include "server/library.h"

/* Samples, then each event's value. */
json_t *json_cost(const struct view *view, const uint64_t *cost);
/* By key, null where unknown. Without a cost, those of the whole view. */
json_t *json_metric_values(const struct metric_set *set, const uint64_t *cost);
json_t *json_lines(const string_list *lines);
json_t *json_concerns(const warning_list *warnings);
