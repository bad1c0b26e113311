/*
 * The tables that the threads of a Firefox profile share: stacks, frames, functions, libraries and
 * strings. They hold only what was asked for, so a filtered export gives away nothing else.
 */
#pragma once

#include "query/walk.h"

#include <stdio.h>

enum firefox_category {
    CATEGORY_OTHER,
    CATEGORY_USER,
    CATEGORY_KERNEL,
    CATEGORY_GENERATED,
    CATEGORY_OFF_CPU,
    CATEGORY_ANNOTATION,
    CATEGORY_COUNT
};

/* A cell that is written as null. */
#define FIREFOX_NULL INT64_MIN

/* Row after row of cells, and each row plus one by what it stands for. */
struct firefox_table {
    VECTOR(int64_t) cells;
    struct map rows;
};

enum firefox_table_id {
    FIREFOX_STACKS,
    FIREFOX_FRAMES,
    FIREFOX_FUNCTIONS,
    FIREFOX_RESOURCES,
    FIREFOX_SYMBOLS,
    FIREFOX_SOURCES,
    FIREFOX_TABLE_COUNT
};

struct firefox_tables {
    const struct view *view;
    struct firefox_table tables[FIREFOX_TABLE_COUNT];
    u32_vector libraries; /* modules, in the order of the resources */
    VECTOR(const char *) strings;
    struct map string_rows, stack_rows;
    shown_frame_list shown;
};

/* The text must outlive the tables. */
int64_t firefox_string(struct firefox_tables *tables, const char *text);
/* The row for a stack of the profile, as the view shows it. FIREFOX_NULL for stack 0. */
int64_t firefox_stack(struct firefox_tables *tables, uint32_t stack);
/* The members "libs" and "shared". */
void firefox_tables_write(FILE *out, const struct firefox_tables *tables);
void firefox_tables_cleanup(struct firefox_tables *tables);

void firefox_write_cell(FILE *out, int64_t cell);
/* Nanoseconds as exact milliseconds. */
void firefox_write_time(FILE *out, uint64_t time_ns);

/* Writes `"KEY":[...],` by running the statement for each item of the vector. */
#define FIREFOX_COLUMN(out, key, item, vector, statement)                                          \
    do {                                                                                           \
        fputs("\"" key "\":[", out);                                                               \
        FOR_EACH (item, vector) {                                                                  \
            if (item != (vector)->items)                                                           \
                putc(',', out);                                                                    \
            statement;                                                                             \
        }                                                                                          \
        fputs("],", out);                                                                          \
    } while (0)
