/* Whole reports as JSON and CSV. Their keys are a contract: add, but never rename or remove. */
#pragma once

#include "query/table.h"
#include "query/warnings.h"

#include <jansson.h>
#include <stdio.h>

json_t *json_seconds(uint64_t time_ns);
json_t *json_warnings(const warning_list *warnings);

struct report_data {
    const struct view
        *summarized; /* NULL unless this is the summary, whose table is its hotspots */
    const struct table *table;
    const warning_list *warnings;
    const char *result_directory; /* for the commands in a summary's findings */
};

/* CSV with that delimiter, or JSON for 0. */
void report_write_data(FILE *out, const struct report_data *data, char delimiter);
/* A JSON object of those members, and of the table's rows under one more key. */
void report_write_object(FILE *out, json_t *members, const char *table_key,
                         const struct table *table);
/* The summary's figures. */
json_t *summary_json(const struct view *view, const warning_list *warnings);
