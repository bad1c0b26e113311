/* Names and figures as people read them, on a terminal or in a page. */
#pragma once

#include "query/metrics.h"

struct cell;
struct column;
struct table;

/* With control characters, and bytes that are not UTF-8, as \xNN. */
NEVER_NULL char *text_printable(const char *text);
void buffer_printable(struct buffer *out, const char *text);
/* In characters, of a printable text. */
size_t text_width(const char *text);

struct figure {
    char text[40];
};

struct figure figure_count(uint64_t count);
struct figure figure_seconds(uint64_t time_ns);
struct figure figure_bytes(uint64_t size);

/* Ends with its mark, or a space. */
NEVER_NULL char *metric_spell(const struct metric_kind *kind, struct metric_value value);
/* Printable, with spaces for tabs. */
NEVER_NULL char *spell_code(const char *text);
NEVER_NULL char *spell_cell(const struct table *table, const struct column *column,
                            const struct cell *cell);
void buffer_cell(struct buffer *out, const struct table *table, const struct column *column,
                 const struct cell *cell);
/* Such as "exit status 0". */
NEVER_NULL char *spell_run_end(const struct profile_run *run);
