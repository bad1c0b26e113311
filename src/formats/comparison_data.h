/* A comparison's figures as JSON. Their keys are a contract: add, but never rename or remove. */
#pragma once

#include "query/comparison.h"

#include <jansson.h>

/* A cost or a change of it: in the weight's unit, but seconds for a time. */
json_t *json_amount(const struct comparison *comparison, double cost);
json_t *json_difference(const struct comparison *comparison, const struct difference *difference);
/* All but the rows. A verdict with an infinite threshold gives only the total. */
json_t *comparison_json(const struct comparison *comparison, const struct verdict *verdict);
