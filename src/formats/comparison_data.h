/* A comparison's figures as JSON. Their keys are a contract: add, but never rename or remove. */
#pragma once

#include "query/comparison.h"

#include <jansson.h>

/* All but the rows. A verdict with an infinite threshold gives only the total. */
json_t *comparison_json(const struct comparison *comparison, const struct verdict *verdict);
