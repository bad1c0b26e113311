/* What the importers of text share: a file's lines, and errors that point to one. */
#pragma once

#include "formats/made_profile.h"
#include "formats/text_number.h"

struct text_line {
    char *text; /* without the white space at its end */
    size_t indent, number;
};

typedef VECTOR(struct text_line) line_list;

struct text_file {
    char *text;
    line_list lines;
    const struct unit *unit; /* of the weights, if the user has stated it */
    char decimal_mark;       /* the same; or 0 */
};

/* False if it is no text. */
bool text_file_open(struct text_file *file, struct bytes bytes);
void text_file_cleanup(struct text_file *file);

/* The line without its indentation. */
static inline char *line_body(const struct text_line *line)
{
    return line->text + line->indent;
}

/* Names the line and quotes it, after the problem. */
MUST_USE NEVER_NULL struct error *line_error(const struct text_line *line, const char *format, ...)
    PRINTF_LIKE(2, 3);

/* Lines that hold no samples, such as a title or a program's own output. */
struct skipped_lines {
    const struct text_line *first;
    size_t count;
};

void skipped_lines_add(struct skipped_lines *skipped, const struct text_line *line);
/* Tells the user of them, if there are any. */
void skipped_lines_report(const struct skipped_lines *skipped, struct made_profile *made);

#define HEX_DIGITS "0123456789abcdefABCDEF"

/* "main" for "main+0x1f". */
struct bytes without_offset(struct bytes name);
/* The name may be a bare address, such as 0x401b97, which counts as unnamed code. */
uint32_t location_of_name(struct made_profile *made, uint32_t module, const char *name);

/* The event of weights in that unit. */
uint32_t event_of_unit(struct made_profile *made, const struct unit *unit);
/* For a format that does not say what it counts: a weight in the stated unit, or else in samples.
 */
MUST_USE struct error *add_bare_weight(const struct text_file *file, const struct text_line *line,
                                       const char *weight, struct made_sample sample,
                                       struct made_profile *made);

struct text_format {
    const char *name, *description;
    bool (*recognize)(const struct text_file *file);
    struct error *(*read)(const struct text_file *file, struct made_profile *made);
    bool takes_unit;
};

/* How far into a file its format must show. */
enum { RECOGNIZED_LINES = 2000 };
