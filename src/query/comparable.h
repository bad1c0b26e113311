/* Whether the difference between some runs would mean anything. Their views are open. */
#pragma once

#include "query/comparison.h"

/* Makes the error, which gives the reason, into a refusal to compare. */
MUST_USE NEVER_NULL struct error *comparison_refuse(struct error *reason);
/* The reason alone; NULL if the error is no such refusal. */
const char *comparison_refusal_reason(const struct error *error);
/* Refuses what would mislead, and warns of what might. */
MUST_USE struct error *comparison_check_runs(struct comparison *comparison);
/* Whether two views' events measure the same thing. The indexes are those of a cost. */
bool events_are_alike(const struct view *a, size_t in_a, const struct view *b, size_t in_b);
