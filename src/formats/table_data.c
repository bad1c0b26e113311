#include "formats/table_data.h"

#include "base/io.h"
#include "result/result.h"

#include <inttypes.h>
#include <math.h>

void write_seconds(FILE *out, uint64_t time_ns)
{
    fputs(seconds_text_of(time_ns).text, out);
}

static void write_time_change(FILE *out, double time_ns)
{
    fputs(time_ns < 0 ? "-" : "", out);
    write_seconds(out, (uint64_t)fabs(time_ns));
}

/* Neither format has a number for infinity. */
static bool has_value(const struct column *column, const struct cell *cell)
{
    return cell->is_set && (column->type != COLUMN_PERCENT_CHANGE || isfinite(cell->real));
}

static void write_number(FILE *out, const struct column *column, const struct cell *cell)
{
    if (column->type == COLUMN_NANOSECONDS || column->type == COLUMN_DURATION)
        write_seconds(out, cell->number);
    else if (column->type == COLUMN_TIME_CHANGE || column->type == COLUMN_DURATION_CHANGE)
        write_time_change(out, cell->real);
    else if (column->type == COLUMN_COUNT_CHANGE)
        fprintf(out, "%.0f", cell->real);
    else if (column->type == COLUMN_FLAG)
        fputs(cell->number ? "true" : "false", out);
    else if (column->type == COLUMN_METRIC)
        fprintf(out, "%.4f", cell->real);
    else if (column_is_real(column))
        fprintf(out, "%.3f", cell->real);
    else
        fprintf(out, column->type == COLUMN_ADDRESS ? "0x%" PRIx64 : "%" PRIu64, cell->number);
}

/* A spreadsheet would run such a text. */
static bool looks_like_formula(const char *text)
{
    return *text && strchr("=+-@\t\r", *text);
}

static void write_csv_cell(FILE *out, const char *text, char delimiter, bool needs_guard)
{
    const char *guard = needs_guard ? "'" : "";
    if (!strchr(text, delimiter) && !strpbrk(text, "\"\r\n")) {
        fprintf(out, "%s%s", guard, text);
        return;
    }
    fprintf(out, "\"%s", guard);
    for (; *text; text++) {
        if (*text == '"')
            putc('"', out);
        putc(*text, out);
    }
    putc('"', out);
}

void csv_write_text(FILE *out, const char *text, char delimiter)
{
    write_csv_cell(out, text, delimiter, looks_like_formula(text));
}

/* A spreadsheet ignores a quote that follows a space, so it makes a cell of each piece. */
void csv_write_indented(FILE *out, int depth, const char *text, char delimiter)
{
    SCOPED(buffer) struct buffer guarded = {0};
    for (const char *at = text; *at; at++) {
        buffer_u8(&guarded, (uint8_t)*at);
        bool ends_piece = depth && (*at == delimiter || *at == '\n' || *at == '\r');
        if (ends_piece && looks_like_formula(at + 1 + strspn(at + 1, "\"")))
            buffer_u8(&guarded, '\'');
    }
    fprintf(out, "%*s", depth, "");
    csv_write_text(out, buffer_text(&guarded), delimiter);
}

/* A line of source is judged by what follows its indentation, so that most stay as they are. */
static void write_csv_name(FILE *out, const struct column *column, const char *text, char delimiter)
{
    size_t indentation = column->type == COLUMN_CODE ? strspn(text, "\t") : 0;
    write_csv_cell(out, text, delimiter, looks_like_formula(text + indentation));
}

/* Two more columns name the row's metrics that are uncertain, and those that are flagged. */
static void write_csv_marks(FILE *out, const struct table *table, uint32_t row, char delimiter)
{
    SCOPED(buffer) struct buffer uncertain = {0}, flagged = {0};
    bool has_metrics = false;
    for (size_t index = 0; index < table->columns.count; index++) {
        const struct column *column = &table->columns.items[index];
        if (column->type != COLUMN_METRIC || !(column->formats & IN_CSV))
            continue;
        has_metrics = true;
        const struct cell *cell = row == NO_ROW ? NULL : table_cell(table, row, index);
        if (cell && (cell->is_uncertain || cell->is_flagged)) {
            struct buffer *list = cell->is_flagged ? &flagged : &uncertain;
            buffer_printf(list, "%s%s", list->size ? " " : "", column->key);
        }
    }
    if (!has_metrics)
        return;
    putc(delimiter, out);
    csv_write_text(out, row == NO_ROW ? "uncertain" : buffer_text(&uncertain), delimiter);
    putc(delimiter, out);
    csv_write_text(out, row == NO_ROW ? "flagged" : buffer_text(&flagged), delimiter);
}

static void write_csv_line(FILE *out, const struct table *table, uint32_t row, char delimiter)
{
    bool is_first = true;
    FOR_EACH (column, &table->columns) {
        if (!(column->formats & IN_CSV))
            continue;
        if (!is_first)
            putc(delimiter, out);
        is_first = false;
        const struct cell *cell =
            row == NO_ROW ? NULL : table_cell(table, row, (size_t)(column - table->columns.items));
        SCOPED(heap)
        char *key = !cell && column->group ? xasprintf("%s.%s", column->group, column->key) : NULL;
        if (!cell)
            csv_write_text(out, key ? key : column->key, delimiter);
        else if (cell->is_set && column_is_text(column))
            write_csv_name(out, column, cell->text, delimiter);
        else if (has_value(column, cell))
            write_number(out, column, cell);
    }
    write_csv_marks(out, table, row, delimiter);
    putc('\n', out);
}

void table_write_csv(FILE *out, const struct table *table, char delimiter)
{
    write_csv_line(out, table, NO_ROW, delimiter);
    FOR_EACH (row, &table->order)
        write_csv_line(out, table, *row, delimiter);
}

void json_write_text(FILE *out, const char *text)
{
    const char *at = text;
    while (*at >= ' ' && *at < 0x7f && *at != '"' && *at != '\\')
        at++;
    SCOPED(json) json_t *escaped = *at ? json_text(text) : NULL;
    if (escaped)
        json_dumpf(escaped, out, JSON_ENCODE_ANY);
    else
        fprintf(out, "\"%s\"", text);
}

static void write_json_value(FILE *out, const struct column *column, const struct cell *cell)
{
    const char *quote = column->type == COLUMN_ADDRESS ? "\"" : "";
    if (!has_value(column, cell)) {
        fputs("null", out);
    } else if (column_is_text(column)) {
        json_write_text(out, cell->text);
    } else {
        fputs(quote, out);
        write_number(out, column, cell);
        fputs(quote, out);
    }
}

static void write_json_cell(FILE *out, const struct column *column, const struct cell *cell)
{
    json_write_text(out, column->key);
    fputs(column->type == COLUMN_METRIC ? ": {\"value\": " : ": ", out);
    write_json_value(out, column, cell);
    if (column->type == COLUMN_METRIC)
        fprintf(out, ", \"is_uncertain\": %s, \"is_flagged\": %s}",
                cell->is_uncertain ? "true" : "false", cell->is_flagged ? "true" : "false");
}

/* Leaves the object open. A detail has only the keys that apply to it. */
static bool write_json_members(FILE *out, const struct table *table, uint32_t row)
{
    const char *separator = "", *group = NULL;
    putc('{', out);
    FOR_EACH (column, &table->columns) {
        const struct cell *cell = table_cell(table, row, (size_t)(column - table->columns.items));
        if (!(column->formats & IN_JSON) || (table->rows.items[row].list && !cell->is_set))
            continue;
        fprintf(out, "%s%s", group && group != column->group ? "}" : "", separator);
        if (column->group && group != column->group)
            fprintf(out, "\"%s\": {", column->group);
        group = column->group;
        write_json_cell(out, column, cell);
        separator = ", ";
    }
    fputs(group ? "}" : "", out);
    return *separator;
}

void table_write_json(FILE *out, const struct table *table)
{
    const u32_vector *order = &table->order;
    putc('[', out);
    for (size_t next = 0; next < order->count;) {
        fputs(next ? ",\n    " : "\n    ", out);
        bool has_members = write_json_members(out, table, order->items[next++]);
        for (size_t list = 0; table->lists[list]; list++) {
            fprintf(out, "%s\"%s\": [", has_members || list ? ", " : "", table->lists[list]);
            for (size_t first = next;
                 next < order->count && table->rows.items[order->items[next]].list == list + 1;
                 next++) {
                fputs(next > first ? ", " : "", out);
                write_json_members(out, table, order->items[next]);
                putc('}', out);
            }
            putc(']', out);
        }
        putc('}', out);
    }
    fputs(order->count ? "\n  ]" : "]", out);
}
