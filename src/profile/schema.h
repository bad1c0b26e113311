/*
 * How the profile's rows are stored, as data. A reader matches columns by name and takes a missing
 * one for zero, so adding a column or a table needs no new version. docs/result.md has the rules.
 */
#pragma once

#include "profile/profile.h"

enum column_type { COLUMN_NUMBER, COLUMN_TEXT, COLUMN_BLOB };

struct column_schema {
    const char *name;
    enum column_type type;
    size_t offset, size; /* a number has 2, 4 or 8 bytes */
};

struct table_schema {
    const char *name;
    size_t offset, row_size; /* of its vector in struct profile */
    bool is_packed;          /* written as compressed columns, having too many rows for SQL */
    const struct column_schema *columns;
};

/* Both lists, and each list of columns, end with a NULL name. */
extern const struct table_schema table_schemas[];
extern const struct column_schema run_columns[];

struct rows {
    uint8_t *items;
    size_t count, capacity;
};

struct rows table_rows(const struct profile *profile, const struct table_schema *table);
/* New rows are zeroed, with empty texts. */
struct rows table_resize(struct profile *profile, const struct table_schema *table, size_t count);

/* A copy of a size that the compiler knows is one instruction. */
static inline uint64_t column_get(const struct column_schema *column, const uint8_t *row)
{
    uint64_t value = 0;
    if (column->size == sizeof(uint32_t))
        memcpy(&value, row + column->offset, sizeof(uint32_t));
    else if (column->size == sizeof(uint64_t))
        memcpy(&value, row + column->offset, sizeof(uint64_t));
    else
        memcpy(&value, row + column->offset, sizeof(uint16_t));
    return value;
}

static inline void column_set(const struct column_schema *column, uint8_t *row, uint64_t value)
{
    if (column->size == sizeof(uint32_t))
        memcpy(row + column->offset, &value, sizeof(uint32_t));
    else if (column->size == sizeof(uint64_t))
        memcpy(row + column->offset, &value, sizeof(uint64_t));
    else
        memcpy(row + column->offset, &value, sizeof(uint16_t));
}

/* The same for texts and blobs. */
struct bytes column_get_bytes(const struct column_schema *column, const uint8_t *row);
void column_set_bytes(struct profile *profile, const struct column_schema *column, uint8_t *row,
                      struct bytes bytes);

/* A stored profile may be damaged or a stranger's: every index is checked before any is used. */
MUST_USE struct error *profile_validate(const struct profile *profile);
