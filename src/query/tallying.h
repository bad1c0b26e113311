/* Adds a view's samples and stalls up. tally_order.h says in what order the tallies are. */
#pragma once

#include "query/view.h"

/* The view has its events and its sieve. `sites` has a tally for each site of stalls. */
void view_add_up(struct view *view, enum view_detail detail, const struct tally *sites);
