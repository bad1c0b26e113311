/* The analysis types and their knobs, as the page's form needs them. */
#pragma once

#include <jansson.h>

/* Each with the fields of the knobs that apply to it. */
json_t *json_analyses(void);
json_t *json_knobs(void);
