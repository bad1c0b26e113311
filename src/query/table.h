/*
 * The answer to a question, before it is text, CSV or JSON. Add all columns before any row, and a
 * row after its parent. Texts are borrowed: from the profile, or from the table's own arena.
 */
#pragma once

#include "base/arena.h"
#include "query/metrics.h"

enum column_type {
    COLUMN_TEXT,
    COLUMN_FUNCTION, /* a text that may be shortened for display */
    COLUMN_CODE,     /* a text whose spacing matters */
    COLUMN_COUNT,
    COLUMN_ID,
    COLUMN_ADDRESS,
    COLUMN_NANOSECONDS,
    COLUMN_DURATION, /* nanoseconds that were measured, not sampled, and may be very few */
    COLUMN_FLAG,     /* a number that is 0 or 1 */
    COLUMN_RATE,     /* a second */
    COLUMN_PERCENT,
    COLUMN_METRIC,
    /* Reals that are shown with their sign. */
    COLUMN_COUNT_CHANGE,
    COLUMN_TIME_CHANGE,     /* nanoseconds */
    COLUMN_DURATION_CHANGE, /* the same, measured */
    COLUMN_PERCENT_CHANGE,  /* infinite from nothing */
};

enum {
    IN_TEXT = 1,
    IN_CSV = 2,
    IN_JSON = 4,
    IN_DATA = IN_CSV | IN_JSON,
    IN_ALL = IN_TEXT | IN_DATA
};

/* Which way of showing a cost a column is. */
enum cost_form { FORM_NONE, FORM_SAMPLES, FORM_VALUES, FORM_PERCENT };

struct column {
    const char *key, *title;
    enum column_type type;
    unsigned formats;
    enum cost_form form;
    const char *group; /* the JSON object that holds it, or NULL for the row's own */
    size_t source;     /* for a cost, the index of its number; for a metric, its index in the set */
    unsigned dispensability; /* a narrow terminal drops the highest first; 0 always stays */
};

struct cell {
    bool is_set;
    bool is_uncertain, is_flagged; /* of a metric */
    union {
        const char *text;
        uint64_t number;
        double real;
    };
};

#define NO_ROW UINT32_MAX

struct row {
    uint32_t parent, depth;
    uint64_t weight;
    uint32_t function; /* the one that the row is about, or 0 */
    uint8_t list;      /* for a detail of its parent: which of the table's lists, plus one */
    const char *heading, *note; /* printed above it in text; may be NULL */
};

struct table {
    VECTOR(struct column) columns;
    VECTOR(struct row) rows;
    VECTOR(struct cell) cells;
    u32_vector order; /* the rows to show, each before its children */
    size_t omitted_rows;
    bool omits_more;      /* than were counted */
    const char *lists[3]; /* the JSON keys of a row's details */
    bool is_tree;
    bool is_listing; /* in the order of the code, with zero costs left blank */
    struct metric_set metrics;
    const char *footnote; /* printed below it in text; may be NULL */
    struct arena arena;
};

/* Returns its index. */
size_t table_add_column(struct table *table, const char *key, const char *title,
                        enum column_type type, unsigned formats);
uint32_t table_add_row(struct table *table, uint32_t parent, uint64_t weight);
void table_cleanup(struct table *table);

static inline struct cell *table_cell(const struct table *table, uint32_t row, size_t column)
{
    return &table->cells.items[row * table->columns.count + column];
}

/* The row at a place of the order. It fetches ahead, since sorted rows lie anywhere in memory. */
static inline uint32_t table_row_at(const struct table *table, size_t place)
{
    enum { AHEAD = 8, CELLS_IN_LINE = 4 };
    uint32_t later = table->order.items[MIN(place + AHEAD, table->order.count - 1)];
    __builtin_prefetch(&table->rows.items[later]);
    for (size_t column = 0; column < table->columns.count; column += CELLS_IN_LINE)
        __builtin_prefetch(table_cell(table, later, column));
    return table->order.items[place];
}

static inline bool column_is_text(const struct column *column)
{
    return column->type <= COLUMN_CODE;
}

static inline bool column_is_real(const struct column *column)
{
    return column->type >= COLUMN_RATE;
}

/* These fill the last row. A NULL text leaves the cell empty. */
void table_set_text(struct table *table, size_t column, const char *text);
void table_set_number(struct table *table, size_t column, uint64_t number);

struct column_range {
    size_t first, end;
};

/* The columns of one cost, whose keys start with `prefix`. */
struct column_range table_add_costs(struct table *table, const struct view *view,
                                    const char *prefix, const char *title);
void table_set_costs(struct table *table, struct column_range columns, const struct view *view,
                     const uint64_t *cost);
