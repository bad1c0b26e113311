/* A stretch of one column of a large table, compressed. docs/result.md specifies the bytes. */
#pragma once

#include "profile/schema.h"

enum { PART_ROW_LIMIT = 1 << 20 };

/* Replaces the buffer's contents by a part that starts at row `first`, and returns its row count.
 */
size_t part_pack(const struct table_schema *table, const struct column_schema *column,
                 struct rows rows, size_t first, struct buffer *out);
/* Adds rows to the table as needed. False if the part is damaged. */
bool part_unpack(struct profile *profile, const struct table_schema *table,
                 const struct column_schema *column, size_t first, size_t count,
                 struct bytes packed);
