/* Whether the difference between some runs would mean anything. Their views are open. */
#pragma once

#include "query/comparison.h"

/* Refuses what would mislead, and warns of what might. */
MUST_USE struct error *comparison_check_runs(struct comparison *comparison);
/* Whether two views' events measure the same thing. The indexes are those of a cost. */
bool events_are_alike(const struct view *a, size_t in_a, const struct view *b, size_t in_b);
