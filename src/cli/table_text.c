#include "cli/table_text.h"

#include "cli/metric_text.h"
#include "formats/in_order.h"
#include "os/parallel.h"
#include "symbols/demangle.h"

enum {
    GAP = 2,
    NARROWEST_TEXT = 12,
    READABLE_NAME = 20,
    /* In a pipe, a longer name pushes the rest of its own line aside, not every line. */
    WIDEST_PADDING = 72,
    HOT_PERCENT = 10,
    SHARE_ROWS = 1 << 14,
};

struct layout {
    const struct console *console;
    const struct table *table;
    size_t *widths; /* 0 for a hidden column */
};

static size_t indent_of(const struct column *column, const struct row *row)
{
    return column->type == COLUMN_FUNCTION ? row->depth * (row->list ? 2U : 1U) : 0;
}

struct measuring {
    const struct table *table;
    size_t *widths; /* by share of the rows, then by column */
};

static void measure_share(void *context, size_t share)
{
    const struct measuring *measuring = context;
    const struct table *table = measuring->table;
    size_t count = table->columns.count, end = MIN((share + 1) * SHARE_ROWS, table->order.count);
    SCOPED(heap) size_t *widths = xcalloc(count, sizeof *widths);
    SCOPED(buffer) struct buffer text = {0};
    for (size_t place = share * SHARE_ROWS; place < end; place++) {
        uint32_t row = table_row_at(table, place);
        for (size_t index = 0; index < count; index++) {
            const struct column *column = &table->columns.items[index];
            if (!(column->formats & IN_TEXT))
                continue;
            text.size = 0;
            buffer_cell(&text, table, column, table_cell(table, row, index));
            size_t indent = indent_of(column, &table->rows.items[row]);
            if (text.size + indent > widths[index])
                widths[index] = MAX(widths[index], text_width(buffer_text(&text)) + indent);
        }
    }
    memcpy(measuring->widths + share * count, widths, count * sizeof *widths);
}

static void measure(struct layout *layout)
{
    const struct table *table = layout->table;
    size_t shares = (table->order.count + SHARE_ROWS - 1) / SHARE_ROWS;
    SCOPED(heap) size_t *widths = xcalloc(shares * table->columns.count, sizeof *widths);
    parallel_for(shares, measure_share, &(struct measuring){table, widths});
    for (size_t index = 0; index < table->columns.count; index++) {
        const struct column *column = &table->columns.items[index];
        if (!(column->formats & IN_TEXT))
            continue;
        size_t width = MAX(text_width(column->title), 1);
        for (size_t share = 0; share < shares; share++)
            width = MAX(width, widths[share * table->columns.count + index]);
        layout->widths[index] = layout->console->width ? width : MIN(width, WIDEST_PADDING);
    }
}

/* Returns how many columns had to go, for the names to stay readable. */
static size_t drop_dispensable(struct layout *layout)
{
    const struct table *table = layout->table;
    for (size_t dropped = 0;; dropped++) {
        size_t total = 0, *victim = NULL;
        unsigned most = 1;
        for (size_t index = 0; index < table->columns.count; index++) {
            const struct column *column = &table->columns.items[index];
            size_t width = layout->widths[index];
            size_t least = column->type == COLUMN_TEXT ? NARROWEST_TEXT : READABLE_NAME;
            total += width ? (column_is_text(column) ? MIN(width, least) : width) + GAP : 0;
            if (width && column->dispensability >= most) {
                most = column->dispensability;
                victim = &layout->widths[index];
            }
        }
        if (!victim || total <= layout->console->width + GAP)
            return dropped;
        *victim = 0;
    }
}

/* Takes from the widest text, counting a function's name as half as wide since it matters most. */
static void fit(struct layout *layout)
{
    const struct table *table = layout->table;
    size_t total = 0;
    for (size_t index = 0; index < table->columns.count; index++)
        total += layout->widths[index] ? layout->widths[index] + GAP : 0;
    for (; total > layout->console->width + GAP; total--) {
        size_t *widest = NULL, most = 0;
        for (size_t index = 0; index < table->columns.count; index++) {
            const struct column *column = &table->columns.items[index];
            size_t claim = layout->widths[index] * (column->type == COLUMN_TEXT ? 2 : 1);
            if (column_is_text(column) && layout->widths[index] > NARROWEST_TEXT && claim > most) {
                most = claim;
                widest = &layout->widths[index];
            }
        }
        if (!widest)
            return;
        --*widest;
    }
}

static const char *skip_characters(const char *text, size_t count)
{
    for (; count; count--)
        text += utf8_length(text);
    return text;
}

static char *shorten(const struct column *column, const char *text, size_t width)
{
    if (text_width(text) <= width)
        return xstrdup(text);
    if (column->type == COLUMN_FUNCTION)
        return name_shorten(text, width);
    /* Both ends of "file.c:12" tell rows apart, but only the start of a line of code. */
    size_t tail_width = column->type == COLUMN_CODE ? 0 : (width - 3) / 2;
    const char *head_end = skip_characters(text, width - 3 - tail_width);
    return xasprintf("%.*s...%s", (int)(head_end - text), text,
                     skip_characters(text, text_width(text) - tail_width));
}

static void pad(struct buffer *out, size_t count)
{
    memset(buffer_room(out, count), ' ', count);
    out->size += count;
}

static void display_cell(struct buffer *out, const struct layout *layout, uint32_t row,
                         size_t index)
{
    const struct table *table = layout->table;
    const struct column *column = &table->columns.items[index];
    size_t indent = indent_of(column, &table->rows.items[row]), width = layout->widths[index];
    if (!layout->console->width) {
        pad(out, indent);
        buffer_cell(out, table, column, table_cell(table, row, index));
        return;
    }
    SCOPED(heap) char *text = spell_cell(table, column, table_cell(table, row, index));
    /* Where there is no room to indent any further, the depth is written out. */
    SCOPED(heap)
    char *margin = indent > width / 2 && table->is_tree && indent + text_width(text) > width
                       ? xasprintf("%*zu ", (int)width / 2, indent)
                       : xasprintf("%*s", (int)indent, "");
    SCOPED(heap) char *shorter = shorten(column, text, width - MIN(width, strlen(margin)));
    buffer_print(out, margin);
    buffer_printable(out, shorter);
}

static enum tone tone_of(const struct table *table, uint32_t row)
{
    if (row == NO_ROW)
        return TONE_STRONG;
    for (size_t index = 0; table->is_listing && index < table->columns.count; index++)
        if (table->columns.items[index].form == FORM_PERCENT)
            return table_cell(table, row, index)->real >= HOT_PERCENT ? TONE_HOT : TONE_PLAIN;
    return table->rows.items[row].list ? TONE_FAINT : TONE_PLAIN;
}

static void begin_line(struct buffer *out, const struct console *console, enum tone tone)
{
    if (tone)
        buffer_print(out, console_tone_code(console, tone));
}

static void end_line(struct buffer *out, const struct console *console, enum tone tone)
{
    if (tone)
        buffer_print(out, console_tone_code(console, TONE_PLAIN));
    buffer_u8(out, '\n');
}

static void put_cells(struct buffer *out, const struct layout *layout, uint32_t row)
{
    const struct table *table = layout->table;
    begin_line(out, layout->console, tone_of(table, row));
    size_t line_start = out->size;
    for (size_t index = 0; index < table->columns.count; index++) {
        const struct column *column = &table->columns.items[index];
        size_t width = layout->widths[index], start = out->size;
        if (!width)
            continue;
        if (row == NO_ROW)
            buffer_printable(out, column->title);
        else
            display_cell(out, layout, row, index);
        size_t size = out->size - start, used = text_width(buffer_text(out) + start);
        size_t padding = width - MIN(width, used);
        pad(out, padding + GAP);
        if (!column_is_text(column)) {
            memmove(out->data + start + padding, out->data + start, size);
            memset(out->data + start, ' ', padding);
        }
    }
    while (out->size > line_start && out->data[out->size - 1] == ' ')
        out->size--;
    end_line(out, layout->console, tone_of(table, row));
}

static void put_remark(struct buffer *out, const struct console *console, enum tone tone,
                       const char *text)
{
    begin_line(out, console, tone);
    buffer_printable(out, text);
    end_line(out, console, tone);
}

/* The first has the titles. */
static void put_row(const void *context, size_t index, struct buffer *out)
{
    const struct layout *layout = context;
    const struct table *table = layout->table;
    if (!index) {
        put_cells(out, layout, NO_ROW);
        return;
    }
    uint32_t id = table_row_at(table, index - 1);
    const struct row *row = &table->rows.items[id];
    if (table->lists[0] && !row->list && index > 1)
        buffer_u8(out, '\n');
    if (row->heading)
        put_remark(out, layout->console, TONE_STRONG, row->heading);
    if (row->note) {
        SCOPED(heap) char *text = spell_code(row->note);
        put_remark(out, layout->console, TONE_FAINT, text);
    }
    /* A detail's note says all that it has to say. */
    if (!row->list || !row->note)
        put_cells(out, layout, id);
}

void table_print(const struct console *console, const struct table *table)
{
    SCOPED(heap) size_t *widths = xcalloc(table->columns.count + 1, sizeof *widths);
    struct layout layout = {console, table, widths};
    measure(&layout);
    size_t dropped = console->width ? drop_dispensable(&layout) : 0;
    if (console->width)
        fit(&layout);
    write_in_order(console->file, table->order.count + 1, put_row, &layout);
    metric_print_legend(console, table, widths);
    if (dropped)
        console_line(console, TONE_FAINT,
                     "This terminal is too narrow for %zu more column%s; a pipe gets all", dropped,
                     dropped == 1 ? "" : "s");
    if (table->footnote)
        console_line(console, TONE_FAINT, "%s", table->footnote);
}
