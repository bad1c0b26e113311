/*
 * Tallies are listed as their first samples come, which settles all ties. Sorting a million takes
 * longer than adding them up, though, so a view that is opened IN_ANY_ORDER may keep only this
 * much: the first tally of each location comes before the others, in order, and stalls come last.
 * That is enough for any grouping by keys of stacks. Its samples' tallies then have no thread or
 * CPU.
 */
#pragma once

#include "query/view.h"

/* Above the row of any sample of such a view. */
#define STALL_RANKS (UINT32_MAX / 2)

/* Rises in the true order of the tallies. */
static inline uint32_t view_tally_rank(const struct view *view, size_t id)
{
    return id < view->first_rows.count ? view->first_rows.items[id]
                                       : (uint32_t)id + (view->first_rows.count ? STALL_RANKS : 0);
}

/* The tallies' indexes, by rank. */
u32_vector view_tally_order(const struct view *view);
/* Makes it as if it had been opened without IN_ANY_ORDER. Its call tree stays right. */
void view_put_in_order(struct view *view);
