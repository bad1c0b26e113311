/* The sections of the page that `export --format html` writes. */
#pragma once

#include "formats/exporters.h"
#include "query/table.h"

/* The functions whose source the page lists, hottest first. */
struct hot_function {
    uint32_t function;
    uint32_t row; /* in the table of hotspots */
    uint64_t weight;
    struct table listing;
};

struct hot_source {
    VECTOR(struct hot_function) functions;
    warning_list warnings; /* what is missing, and why */
};

/* From the arranged table of report_top_functions. */
struct hot_source hot_source_of(const struct export_source *source, const struct table *hotspots);
void hot_source_cleanup(struct hot_source *hot);
void html_write_source(FILE *out, const struct view *view, const struct hot_source *hot);

/* The run, its warnings, findings, metrics and events. */
void html_write_summary(FILE *out, const struct export_source *source);
void html_write_warnings(FILE *out, const warning_list *warnings);

struct html_table {
    const struct table *table;
    const struct view *summed;      /* adds rows for what is omitted and the total; may be NULL */
    const struct hot_source *links; /* may be NULL */
};

/* With the columns that a text report has. Writes nothing if it has no rows. */
void html_write_table(FILE *out, struct html_table what);
