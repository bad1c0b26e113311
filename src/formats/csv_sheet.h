/*
 * A table below a header, in a file that a spreadsheet may have saved again: with any delimiter or
 * in aligned columns, under a title, and with either decimal mark.
 */
#pragma once

#include "formats/text_lines.h"

#define NO_COLUMN SIZE_MAX

struct sheet_cell {
    const char *text; /* trimmed */
    size_t indent;
};

struct sheet_row {
    const struct text_line *line;
    struct sheet_cell *cells; /* one for each column */
};

struct sheet {
    struct sheet_row header;
    size_t width;
    VECTOR(struct sheet_row) rows;
    char delimiter;    /* 0 for aligned columns */
    char decimal_mark; /* 0 if nothing shows it */
    struct skipped_lines skipped;
    struct arena arena;
};

/* `title` is that of a column which the header must have. */
bool sheet_recognize(const struct text_file *file, const char *title);
MUST_USE struct error *sheet_read(struct sheet *sheet, const struct text_file *file,
                                  const char *title);
void sheet_cleanup(struct sheet *sheet);

/* Whatever its case. */
size_t sheet_column(const struct sheet *sheet, const char *title);
/* "" for NO_COLUMN. */
const char *sheet_text(const struct sheet_row *row, size_t column);
/* Times ten to the exponent, which is 0 for a count. A time may name its unit; an empty cell is 0.
 */
MUST_USE struct error *sheet_number(const struct sheet *sheet, const struct sheet_row *row,
                                    size_t column, int exponent, uint64_t *out);

/* Cuts `path`, the stacks of the rows above by depth, back to the caller of a row of a tree. */
MUST_USE struct error *sheet_descend(u32_vector *path, const struct sheet_row *row, size_t depth,
                                     uint32_t *caller);
