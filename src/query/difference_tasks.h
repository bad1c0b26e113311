/* The difference of the tasks report: how long the tasks and frames of each name took in all. */
#pragma once

#include "query/comparison.h"

MUST_USE struct error *compare_tasks(struct comparison *comparison, const key_list *keys,
                                     struct table *table);
