/* How a view takes in a profile's events: scaled, marked if absent, and summed over kinds of core.
 */
#pragma once

#include "query/view.h"

/* Fills the view's `events` and `intakes`. */
void view_take_events(struct view *view);
bool view_has_only_a_clock(const struct view *view);
/* False for an index of a cost that stays zero, as its event is absent or only counted. */
bool view_has_samples_of(const struct view *view, size_t index);
/* The first event that has samples, or its total. */
size_t view_usual_weight(const struct view *view);
/* Refuses a weight that can have no samples. */
MUST_USE struct error *view_check_weight(const struct view *view);
