/* An arranged table as CSV or JSON, for programs to read. Names are whole. */
#pragma once

#include "query/table.h"

#include <stdio.h>

void table_write_csv(FILE *out, const struct table *table, char delimiter);
/* The array of rows. */
void table_write_json(FILE *out, const struct table *table);

void csv_write_text(FILE *out, const char *text, char delimiter);
/* After that many spaces, which stand before any opening quote. */
void csv_write_indented(FILE *out, int depth, const char *text, char delimiter);
void json_write_text(FILE *out, const char *text);
/* Exactly, without trailing zeros. */
void write_seconds(FILE *out, uint64_t time_ns);
