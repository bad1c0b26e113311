#pragma once

#include "query/view.h"

#include <jansson.h>

/* Adds thread time, concurrency and the longest waits to a summary, if the profile has waits. */
void summary_json_add_waits(json_t *summary, const struct view *view);
