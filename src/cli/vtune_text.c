#include "cli/vtune_text.h"

#include "base/io.h"
#include "formats/table_data.h"

#include <inttypes.h>
#include <math.h>

#define ELLIPSIS "..."

/* A gprof-cc report keeps its figures as text, and none is wider than the narrowest name. */
enum { GAP = 2, NARROWEST_NAME = 22 };

static struct figure unsigned_figure(enum column_type type, const struct cell *cell, bool is_csv)
{
    struct figure out = {""};
    bool is_time = type == COLUMN_NANOSECONDS || type == COLUMN_DURATION;
    if (!cell->is_set)
        return out;
    if (type == COLUMN_FLAG)
        snprintf(out.text, sizeof out.text, "%s", cell->number ? "yes" : "no");
    else if (is_time && is_csv)
        snprintf(out.text, sizeof out.text, "%s", seconds_text_of(cell->number).text);
    else if (is_time)
        snprintf(out.text, sizeof out.text, "%.*fs", cell->number ? 3 : 0,
                 (double)cell->number / (double)NS_PER_SECOND);
    else if (type == COLUMN_PERCENT && !is_csv)
        snprintf(out.text, sizeof out.text, "%.1f%%", cell->real);
    else if (type >= COLUMN_RATE)
        snprintf(out.text, sizeof out.text, "%.3f", cell->real);
    else if (type == COLUMN_COUNT && !is_csv)
        out = figure_count(cell->number);
    else
        snprintf(out.text, sizeof out.text, type == COLUMN_ADDRESS ? "%#" PRIx64 : "%" PRIu64,
                 cell->number);
    return out;
}

struct figure vtune_figure(enum column_type type, const struct cell *cell, bool is_csv)
{
    if (!cell->is_set || (type != COLUMN_TIME_CHANGE && type != COLUMN_COUNT_CHANGE))
        return unsigned_figure(type, cell, is_csv);
    struct cell size = {true, .number = (uint64_t)fmin(fabs(cell->real), 0x1p63)};
    struct figure bare = unsigned_figure(type == COLUMN_TIME_CHANGE ? COLUMN_NANOSECONDS
                                                                    : COLUMN_COUNT,
                                         &size, is_csv),
                  out;
    snprintf(out.text, sizeof out.text, "%s%.*s", cell->real < 0 ? "-" : "",
             (int)sizeof out.text - 2, bare.text);
    return out;
}

static int indentation(const struct vtune_table *table, uint32_t row, size_t column)
{
    return table->is_indented && row != NO_ROW && !column ? (int)table->table.rows.items[row].depth
                                                          : 0;
}

/* The row NO_ROW has the titles. */
static void write_csv_row(FILE *out, const struct vtune_table *whole, uint32_t row, char delimiter)
{
    const struct table *table = &whole->table;
    for (size_t index = 0; index < table->columns.count; index++) {
        const struct column *column = &table->columns.items[index];
        if (!column->formats)
            continue;
        if (index)
            putc(delimiter, out);
        int depth = indentation(whole, row, index);
        const struct cell *cell = row == NO_ROW ? NULL : table_cell(table, row, index);
        if (!cell)
            csv_write_text(out, column->title, delimiter);
        else if (!column_is_text(column))
            fprintf(out, "%*s%s", depth, "", vtune_figure(column->type, cell, true).text);
        else if (cell->is_set)
            csv_write_indented(out, depth,
                               cell->text +
                                   (column->type == COLUMN_CODE ? strspn(cell->text, "\t") : 0),
                               delimiter);
    }
    putc('\n', out);
}

static char *text_of(const struct vtune_table *whole, uint32_t row, size_t index)
{
    const struct column *column = &whole->table.columns.items[index];
    const struct cell *cell = row == NO_ROW ? NULL : table_cell(&whole->table, row, index);
    if (cell && !(column_is_text(column) && cell->is_set))
        return xstrdup(vtune_figure(column->type, cell, false).text);
    SCOPED(heap)
    char *text =
        xasprintf("%*s%s", indentation(whole, row, index), "", cell ? cell->text : column->title);
    for (char *tab = text; (tab = strchr(tab, '\t'));)
        *tab = ' ';
    return text_printable(text);
}

static void cut_text(char *text, size_t width)
{
    if (text_width(text) <= width)
        return;
    char *end = text;
    for (size_t kept = 0; kept < width - strlen(ELLIPSIS); kept += (*end & 0xc0) != 0x80)
        end++;
    memcpy(end, ELLIPSIS, sizeof ELLIPSIS);
}

/* Only names give way, the widest first, and no further than to their titles. */
static void narrow_columns(const struct table *table, size_t *widths, uint64_t limit)
{
    size_t total = 0;
    for (size_t index = 0; index < table->columns.count; index++)
        total += table->columns.items[index].formats ? widths[index] + (index ? GAP : 0) : 0;
    for (; limit && total > limit; total--) {
        size_t *widest = NULL;
        FOR_EACH (column, &table->columns) {
            size_t *width = &widths[column - table->columns.items];
            if (column_is_text(column) && *width > MAX(text_width(column->title), NARROWEST_NAME) &&
                (!widest || *width >= *widest))
                widest = width;
        }
        if (!widest)
            return;
        --*widest;
    }
}

static void write_text_row(FILE *out, const struct vtune_table *whole, uint32_t row,
                           const size_t *widths)
{
    const struct table *table = &whole->table;
    size_t owed = 0;
    bool is_blank = true;
    for (size_t index = 0; index < table->columns.count; index++) {
        const struct column *column = &table->columns.items[index];
        if (!column->formats)
            continue;
        SCOPED(heap) char *text = text_of(whole, row, index);
        cut_text(text, widths[index]);
        size_t padding = widths[index] - text_width(text);
        bool is_left = row == NO_ROW || column_is_text(column) || column->type == COLUMN_ID ||
                       column->type == COLUMN_ADDRESS;
        owed += is_left ? 0 : padding;
        if (*text) {
            fprintf(out, "%*s%s", (int)owed, "", text);
            owed = 0;
            is_blank = false;
        }
        owed += GAP + (is_left ? padding : 0);
    }
    /* gprof2dot takes only a line of spaces, not an empty one, for the end of an entry. */
    fputs(is_blank ? " \n" : "\n", out);
}

static void write_text(FILE *out, const struct vtune_table *whole, uint64_t width)
{
    const struct table *table = &whole->table;
    SCOPED(heap) size_t *widths = xcalloc(table->columns.count, sizeof *widths);
    SCOPED(buffer) struct buffer rule = {0};
    for (size_t index = 0; index < table->columns.count; index++) {
        if (!table->columns.items[index].formats)
            continue;
        for (size_t at = 0; at <= table->order.count; at++) {
            SCOPED(heap)
            char *text = text_of(whole, at ? table->order.items[at - 1] : NO_ROW, index);
            widths[index] = MAX(widths[index], text_width(text));
        }
    }
    narrow_columns(table, widths, width);
    for (size_t index = 0; index < table->columns.count; index++) {
        buffer_printf(&rule, "%*s", index && widths[index] ? GAP : 0, "");
        for (size_t at = 0; at < widths[index]; at++)
            buffer_u8(&rule, '-');
    }
    write_text_row(out, whole, NO_ROW, widths);
    fprintf(out, "%s\n", buffer_text(&rule));
    uint32_t last_depth = 0;
    FOR_EACH (row, &table->order) {
        uint32_t depth = table->rows.items[*row].depth;
        /* Nothing else would show where one of the callstacks ends. */
        if (!whole->is_indented && last_depth && depth <= last_depth)
            putc('\n', out);
        last_depth = depth;
        write_text_row(out, whole, *row, widths);
    }
}

void vtune_table_print(FILE *out, const struct vtune_layout *layout,
                       const struct vtune_table *table)
{
    char delimiter = layout->delimiter;
    if (!delimiter) {
        write_text(out, table, layout->wishes.width);
        return;
    }
    write_csv_row(out, table, NO_ROW, delimiter);
    FOR_EACH (row, &table->table.order)
        write_csv_row(out, table, *row, delimiter);
}
