/* A report's table, made anew with VTune's columns and rows. */
#pragma once

#include "query/arrange.h"
#include "query/comparison.h"

/* What the ordinary options cannot say. */
struct vtune_wishes {
    bool counts_events;          /* the report is hw-events, be it of source or assembly */
    uint64_t cumulative_percent; /* rows stop once they add up to this; 0 for all */
    uint64_t width;              /* of text, in characters; 0 for any */
};

struct vtune_layout {
    const struct report_kind *kind;
    const struct question *question;
    const struct arrangement *arrangement;
    char delimiter; /* 0 for text */
    struct vtune_wishes wishes;
    /* NULL unless it is a difference; then the question has the view of any one run. */
    const struct comparison *comparison;
};

/* Borrows the texts of the table that it was made from. */
struct vtune_table {
    struct table table;
    size_t key_count; /* the first columns, which name a row and are always shown */
    bool is_indented; /* the first column has a space for each level */
};

/* Whether VTune has a report of this kind. */
bool vtune_has_layout(const struct report_kind *kind);
bool vtune_has_difference_layout(const struct report_kind *kind);
/* `source` need not be arranged; `out` is zeroed, and comes out arranged. */
MUST_USE struct error *vtune_table_make(const struct vtune_layout *layout, struct table *source,
                                        struct vtune_table *out);
/* The two parts of gprof-cc. Neither it nor the summary is for vtune_table_make. */
MUST_USE struct error *vtune_gprof_make(const struct vtune_layout *layout, struct table *source,
                                        struct vtune_table *graph, struct vtune_table *index);
/* Sorts, limits and picks columns, which are named by any part of their titles. */
MUST_USE struct error *vtune_table_arrange(const struct vtune_layout *layout,
                                           struct vtune_table *table);
void vtune_table_cleanup(struct vtune_table *table);

/* The title of an index of the view's costs. */
const char *vtune_cost_title(const struct vtune_layout *layout, struct arena *arena, size_t index);
/* That of the number of samples of the weight. */
const char *vtune_samples_title(const struct vtune_layout *layout, struct arena *arena);
const char *vtune_event_name(const struct vtune_layout *layout, struct arena *arena,
                             const char *stored);
const char *vtune_metric_title(struct arena *arena, const struct metric *metric);
/* Without its parameters. */
const char *vtune_function_name(struct arena *arena, const char *name);
