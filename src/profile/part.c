#include "profile/part.h"

#include "capture/compress.h"

/* A part of long texts ends early, far below what a reader accepts. */
enum { PART_SIZE_GOAL = 16 << 20 };
enum { RECENT_TEXTS = 61 };

size_t part_pack(const struct table_schema *table, const struct column_schema *column,
                 struct rows rows, size_t first, struct buffer *out)
{
    SCOPED(buffer) struct buffer values = {0};
    size_t count = 0;
    for (uint64_t last = 0;
         count < MIN(rows.count - first, PART_ROW_LIMIT) && values.size < PART_SIZE_GOAL; count++) {
        const uint8_t *row = rows.items + (first + count) * table->row_size;
        if (column->type == COLUMN_NUMBER) {
            uint64_t value = column_get(column, row);
            buffer_delta(&values, value - last);
            last = value;
        } else {
            buffer_blob(&values, column_get_bytes(column, row));
        }
    }
    out->size = 0;
    compress_append(out, buffer_bytes(&values));
    return count;
}

/* All is passed by value: the compiler must assume that a write to a row changes any memory. */
static bool unpack_numbers(struct reader reader, struct column_schema column, uint8_t *row,
                           size_t row_size, size_t count)
{
    for (uint64_t value = 0; count--; row += row_size) {
        value += reader_delta(&reader);
        column_set(&column, row, value);
    }
    return !reader.failed && !reader.left;
}

bool part_unpack(struct profile *profile, const struct table_schema *table,
                 const struct column_schema *column, size_t first, size_t count,
                 struct bytes packed)
{
    SCOPED(buffer) struct buffer values = {0};
    if (!profile_unpack(packed, &values) || count > MIN(values.size, PART_ROW_LIMIT))
        return false;
    struct rows rows = table_resize(profile, table, first + count);
    struct reader reader = reader_of(buffer_bytes(&values));
    if (count && column->type == COLUMN_NUMBER)
        return unpack_numbers(reader, *column, rows.items + first * table->row_size,
                              table->row_size, count);
    /* A few texts fill most rows, and comparing is quicker than interning. */
    struct {
        struct bytes bytes;
        const uint8_t *row;
    } recent[RECENT_TEXTS] = {0};
    for (size_t index = first; index < first + count; index++) {
        uint8_t *row = rows.items + index * table->row_size;
        struct bytes bytes = reader_blob(&reader);
        size_t slot = bytes.size ? (bytes.size + bytes.data[bytes.size - 1]) % RECENT_TEXTS : 0;
        if (recent[slot].row && bytes_equal(recent[slot].bytes, bytes))
            memcpy(row + column->offset, recent[slot].row + column->offset, column->size);
        else
            column_set_bytes(profile, column, row, bytes);
        recent[slot].bytes = bytes;
        recent[slot].row = row;
    }
    return !reader.failed && !reader.left;
}
