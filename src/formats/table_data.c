#include "formats/table_data.h"

#include "base/io.h"
#include "formats/digits.h"
#include "formats/in_order.h"
#include "result/result.h"

#include <inttypes.h>
#include <math.h>

static void write_buffer(FILE *out, const struct buffer *text)
{
    if (text->size)
        fwrite(text->data, 1, text->size, out);
}

/* Inlined, it copies a literal without a call. */
static inline void put(struct buffer *out, const char *text)
{
    size_t length = strlen(text);
    memcpy(buffer_room(out, length + 1), text, length + 1);
    out->size += length;
}

static void put_seconds(struct buffer *out, uint64_t time_ns)
{
    uint64_t fraction = time_ns % NS_PER_SECOND;
    size_t digits = 9;
    for (; digits > 3 && fraction % 1000 == 0; digits -= 3)
        fraction /= 1000;
    for (; digits > 1 && fraction % 10 == 0; digits--)
        fraction /= 10;
    buffer_decimal(out, time_ns / NS_PER_SECOND, 1);
    buffer_u8(out, '.');
    buffer_decimal(out, fraction, digits);
}

void write_seconds(FILE *out, uint64_t time_ns)
{
    fputs(seconds_text_of(time_ns).text, out);
}

/* Neither format has a number for infinity. */
static bool has_value(const struct column *column, const struct cell *cell)
{
    return cell->is_set && (column->type != COLUMN_PERCENT_CHANGE || isfinite(cell->real));
}

static void put_number(struct buffer *out, const struct column *column, const struct cell *cell)
{
    if (column->type == COLUMN_NANOSECONDS || column->type == COLUMN_DURATION) {
        put_seconds(out, cell->number);
    } else if (column->type == COLUMN_TIME_CHANGE || column->type == COLUMN_DURATION_CHANGE) {
        put(out, cell->real < 0 ? "-" : "");
        put_seconds(out, (uint64_t)fabs(cell->real));
    } else if (column->type == COLUMN_FLAG) {
        put(out, cell->number ? "true" : "false");
    } else if (column_is_real(column)) {
        buffer_fixed(out, cell->real,
                     column->type == COLUMN_COUNT_CHANGE ? 0
                     : column->type == COLUMN_METRIC     ? 4
                                                         : 3);
    } else if (column->type == COLUMN_ADDRESS) {
        buffer_printf(out, "0x%" PRIx64, cell->number);
    } else {
        buffer_decimal(out, cell->number, 1);
    }
}

/* A spreadsheet would run such a text. */
static bool looks_like_formula(const char *text)
{
    return *text && strchr("=+-@\t\r", *text);
}

static void put_csv_cell(struct buffer *out, const char *text, char delimiter, bool needs_guard)
{
    bool needs_quotes = strchr(text, delimiter) || strpbrk(text, "\"\r\n");
    if (needs_quotes)
        buffer_u8(out, '"');
    if (needs_guard)
        buffer_u8(out, '\'');
    if (!needs_quotes) {
        put(out, text);
        return;
    }
    for (; *text; text++) {
        if (*text == '"')
            buffer_u8(out, '"');
        buffer_u8(out, (uint8_t)*text);
    }
    buffer_u8(out, '"');
}

static void put_csv_text(struct buffer *out, const char *text, char delimiter)
{
    put_csv_cell(out, text, delimiter, looks_like_formula(text));
}

void csv_write_text(FILE *out, const char *text, char delimiter)
{
    SCOPED(buffer) struct buffer cell = {0};
    put_csv_text(&cell, text, delimiter);
    write_buffer(out, &cell);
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
static void put_csv_name(struct buffer *out, const struct column *column, const char *text,
                         char delimiter)
{
    size_t indentation = column->type == COLUMN_CODE ? strspn(text, "\t") : 0;
    put_csv_cell(out, text, delimiter, looks_like_formula(text + indentation));
}

/* Two more columns name the row's metrics that are uncertain, and those that are flagged. */
static void put_csv_marks(struct buffer *out, const struct table *table, uint32_t row,
                          char delimiter)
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
    buffer_u8(out, (uint8_t)delimiter);
    put_csv_text(out, row == NO_ROW ? "uncertain" : buffer_text(&uncertain), delimiter);
    buffer_u8(out, (uint8_t)delimiter);
    put_csv_text(out, row == NO_ROW ? "flagged" : buffer_text(&flagged), delimiter);
}

struct csv {
    const struct table *table;
    char delimiter;
};

/* The first is the header. */
static void put_csv_line(const void *context, size_t line, struct buffer *out)
{
    const struct table *table = ((const struct csv *)context)->table;
    char delimiter = ((const struct csv *)context)->delimiter;
    uint32_t row = line ? table_row_at(table, line - 1) : NO_ROW;
    bool is_first = true;
    FOR_EACH (column, &table->columns) {
        if (!(column->formats & IN_CSV))
            continue;
        if (!is_first)
            buffer_u8(out, (uint8_t)delimiter);
        is_first = false;
        const struct cell *cell =
            row == NO_ROW ? NULL : table_cell(table, row, (size_t)(column - table->columns.items));
        if (!cell) {
            SCOPED(heap)
            char *key = column->group ? xasprintf("%s.%s", column->group, column->key) : NULL;
            put_csv_text(out, key ? key : column->key, delimiter);
        } else if (cell->is_set && column_is_text(column)) {
            put_csv_name(out, column, cell->text, delimiter);
        } else if (has_value(column, cell)) {
            put_number(out, column, cell);
        }
    }
    put_csv_marks(out, table, row, delimiter);
    buffer_u8(out, '\n');
}

void table_write_csv(FILE *out, const struct table *table, char delimiter)
{
    write_in_order(out, table->order.count + 1, put_csv_line, &(struct csv){table, delimiter});
}

static void put_json_text(struct buffer *out, const char *text)
{
    size_t length = strlen(text);
    bool is_plain = true;
    for (const uint8_t *at = (const uint8_t *)text; at < (const uint8_t *)text + length; at++)
        is_plain &= (*at >= ' ') & (*at < 0x7f) & (*at != '"') & (*at != '\\');
    if (is_plain) {
        buffer_u8(out, '"');
        buffer_append(out, (struct bytes){(const uint8_t *)text, length});
        buffer_u8(out, '"');
        return;
    }
    SCOPED(json) json_t *value = json_text(text);
    SCOPED(heap) char *escaped = json_dumps(value, JSON_ENCODE_ANY);
    put(out, escaped);
}

void json_write_text(FILE *out, const char *text)
{
    SCOPED(buffer) struct buffer quoted = {0};
    put_json_text(&quoted, text);
    write_buffer(out, &quoted);
}

static void put_json_value(struct buffer *out, const struct column *column, const struct cell *cell)
{
    if (!has_value(column, cell)) {
        put(out, "null");
    } else if (column_is_text(column)) {
        put_json_text(out, cell->text);
    } else if (column->type == COLUMN_ADDRESS) {
        buffer_printf(out, "\"0x%" PRIx64 "\"", cell->number);
    } else {
        put_number(out, column, cell);
    }
}

struct json_table {
    const struct table *table;
    struct buffer *openings; /* by column: its key, and what comes between that and its value */
};

/* Leaves the object open. A detail has only the keys that apply to it. */
static bool put_json_members(struct buffer *out, const struct json_table *json, uint32_t row)
{
    const struct table *table = json->table;
    const char *group = NULL;
    bool has_members = false;
    buffer_u8(out, '{');
    for (size_t index = 0; index < table->columns.count; index++) {
        const struct column *column = &table->columns.items[index];
        const struct cell *cell = table_cell(table, row, index);
        if (!(column->formats & IN_JSON) || (table->rows.items[row].list && !cell->is_set))
            continue;
        if (group && group != column->group)
            buffer_u8(out, '}');
        if (has_members)
            put(out, ", ");
        if (column->group && group != column->group) {
            buffer_u8(out, '"');
            put(out, column->group);
            put(out, "\": {");
        }
        group = column->group;
        buffer_append(out, buffer_bytes(&json->openings[index]));
        put_json_value(out, column, cell);
        if (column->type == COLUMN_METRIC)
            buffer_printf(out, ", \"is_uncertain\": %s, \"is_flagged\": %s}",
                          cell->is_uncertain ? "true" : "false",
                          cell->is_flagged ? "true" : "false");
        has_members = true;
    }
    if (group)
        buffer_u8(out, '}');
    return has_members;
}

/* A row's details are spelled with it, and not in their own turn. */
static void put_json_row(const void *context, size_t place, struct buffer *out)
{
    const struct table *table = ((const struct json_table *)context)->table;
    const u32_vector *order = &table->order;
    if (table->rows.items[order->items[place]].list)
        return;
    put(out, place ? ",\n    " : "\n    ");
    bool has_members = put_json_members(out, context, table_row_at(table, place));
    for (size_t list = 0, next = place + 1; table->lists[list]; list++) {
        buffer_printf(out, "%s\"%s\": [", has_members || list ? ", " : "", table->lists[list]);
        for (size_t first = next;
             next < order->count && table->rows.items[order->items[next]].list == list + 1;
             next++) {
            put(out, next > first ? ", " : "");
            put_json_members(out, context, table_row_at(table, next));
            buffer_u8(out, '}');
        }
        buffer_u8(out, ']');
    }
    buffer_u8(out, '}');
}

void table_write_json(FILE *out, const struct table *table)
{
    SCOPED(heap) struct buffer *openings = xcalloc(table->columns.count, sizeof *openings);
    for (size_t index = 0; index < table->columns.count; index++) {
        const struct column *column = &table->columns.items[index];
        if (column->formats & IN_JSON)
            put_json_text(&openings[index], column->key);
        put(&openings[index], column->type == COLUMN_METRIC ? ": {\"value\": " : ": ");
    }
    putc('[', out);
    write_in_order(out, table->order.count, put_json_row, &(struct json_table){table, openings});
    fputs(table->order.count ? "\n  ]" : "]", out);
    for (size_t index = 0; index < table->columns.count; index++)
        buffer_cleanup(&openings[index]);
}
