#include "cli/table_text.h"

#include "cli/metric_text.h"
#include "symbols/demangle.h"

enum {
    GAP = 2,
    NARROWEST_TEXT = 12,
    READABLE_NAME = 20,
    /* In a pipe, a longer name pushes the rest of its own line aside, not every line. */
    WIDEST_PADDING = 72,
    HOT_PERCENT = 10,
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

static void measure(struct layout *layout)
{
    const struct table *table = layout->table;
    for (size_t index = 0; index < table->columns.count; index++) {
        const struct column *column = &table->columns.items[index];
        if (!(column->formats & IN_TEXT))
            continue;
        size_t width = MAX(text_width(column->title), 1);
        FOR_EACH (row, &table->order) {
            SCOPED(heap) char *text = spell_cell(table, column, table_cell(table, *row, index));
            width = MAX(width, text_width(text) + indent_of(column, &table->rows.items[*row]));
        }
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

static char *display_cell(const struct layout *layout, uint32_t row, size_t index)
{
    const struct table *table = layout->table;
    const struct column *column = &table->columns.items[index];
    SCOPED(heap) char *text = spell_cell(table, column, table_cell(table, row, index));
    size_t indent = indent_of(column, &table->rows.items[row]), width = layout->widths[index];
    if (!layout->console->width)
        return xasprintf("%*s%s", (int)indent, "", text);
    /* Where there is no room to indent any further, the depth is written out. */
    SCOPED(heap)
    char *margin = indent > width / 2 && table->is_tree && indent + text_width(text) > width
                       ? xasprintf("%*zu ", (int)width / 2, indent)
                       : xasprintf("%*s", (int)indent, "");
    SCOPED(heap) char *shorter = shorten(column, text, width - MIN(width, strlen(margin)));
    return xasprintf("%s%s", margin, shorter);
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

static void print_line(const struct layout *layout, uint32_t row)
{
    const struct table *table = layout->table;
    SCOPED(buffer) struct buffer line = {0};
    for (size_t index = 0; index < table->columns.count; index++) {
        const struct column *column = &table->columns.items[index];
        size_t width = layout->widths[index];
        if (!width)
            continue;
        SCOPED(heap)
        char *text = row == NO_ROW ? xstrdup(column->title) : display_cell(layout, row, index);
        int padding = (int)(width - MIN(width, text_width(text)));
        int before = column_is_text(column) ? 0 : padding;
        buffer_printf(&line, "%*s%s%*s", before, "", text, padding - before + GAP, "");
    }
    while (line.size && line.data[line.size - 1] == ' ')
        line.size--;
    console_line(layout->console, tone_of(table, row), "%s", buffer_text(&line));
}

static void print_note(const struct console *console, const char *note)
{
    SCOPED(heap) char *text = spell_code(note);
    console_line(console, TONE_FAINT, "%s", text);
}

void table_print(const struct console *console, const struct table *table)
{
    SCOPED(heap) size_t *widths = xcalloc(table->columns.count + 1, sizeof *widths);
    struct layout layout = {console, table, widths};
    measure(&layout);
    size_t dropped = console->width ? drop_dispensable(&layout) : 0;
    if (console->width)
        fit(&layout);
    print_line(&layout, NO_ROW);
    FOR_EACH (id, &table->order) {
        const struct row *row = &table->rows.items[*id];
        if ((table->lists[0] && !row->list && id > table->order.items))
            putc('\n', console->file);
        if (row->heading)
            console_line(console, TONE_STRONG, "%s", row->heading);
        if (row->note)
            print_note(console, row->note);
        /* A detail's note says all that it has to say. */
        if (!row->list || !row->note)
            print_line(&layout, *id);
    }
    metric_print_legend(console, table, widths);
    if (dropped)
        console_line(console, TONE_FAINT,
                     "This terminal is too narrow for %zu more column%s; a pipe gets all", dropped,
                     dropped == 1 ? "" : "s");
    if (table->footnote)
        console_line(console, TONE_FAINT, "%s", table->footnote);
}
