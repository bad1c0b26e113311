/* A large table as compressed parts, made and read on all cores. */
#pragma once

#include "profile/schema.h"

struct part {
    const struct column_schema *column;
    size_t first_row, row_count;
    struct buffer data;
};

typedef VECTOR(struct part) part_list;

/* Each column's parts follow one another. */
part_list table_pack(const struct table_schema *table, struct rows rows);
/*
 * Adds rows to the table as needed, and reorders the list. False if a part is damaged, those of a
 * column do not follow one another, or the columns do not end at the same row.
 */
bool table_unpack(struct profile *profile, const struct table_schema *table, part_list *parts);
void part_list_cleanup(part_list *parts);
