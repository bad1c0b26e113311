#pragma once

#include "query/view.h"

#include <jansson.h>

/* The summary's `findings`. */
json_t *findings_json(const struct view *view, const char *result_directory);
