/* The columns that hold a difference. */
#pragma once

#include "query/comparison.h"

/* Returns the first. Keys start with `prefix`; columns with one are left out of text. */
size_t table_add_difference(struct table *table, const char *prefix, enum column_type cost_type);
/* Fills the last row. `whole` has each side's total. */
void table_set_difference(struct table *table, size_t first, const struct difference *difference,
                          const uint64_t *whole);
/* How much it weighs in a table. */
uint64_t difference_size(const struct difference *difference);
