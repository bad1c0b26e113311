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

/* Varints are decoded a window at a time, since the length of each is hard to foresee. */
enum { WINDOW = 64, WORD = 8 };

static inline uint64_t word_at(const uint8_t *bytes)
{
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

/* A bit for each byte that ends a varint. */
static inline uint64_t ends_in(const uint8_t *window)
{
    uint64_t ends = 0;
#pragma GCC unroll 8
    for (size_t at = 0; at < WINDOW; at += WORD)
        ends |= (~word_at(window + at) & 0x8080808080808080) * 0x0002040810204081 >> 56 << at;
    return ends;
}

static inline uint64_t delta_of(uint64_t coded)
{
    return coded >> 1 ^ -(coded & 1);
}

/* The number in the low seven bits of each byte. */
static inline uint64_t join_sevens(uint64_t bytes)
{
    bytes = (bytes & 0x007f007f007f007f) | (bytes & 0x7f007f007f007f00) >> 1;
    bytes = (bytes & 0x00003fff00003fff) | (bytes & 0x3fff00003fff0000) >> 2;
    return (bytes & 0x0fffffff) | (bytes & 0x0fffffff00000000) >> 4;
}

/* All is passed by value: the compiler must assume that a write to a row changes any memory. */
__attribute__((always_inline)) static inline bool
unpack_sized(struct reader reader, size_t size, uint8_t *cell, size_t row_size, size_t count)
{
    for (uint64_t value = 0; count;) {
        const uint8_t *window = reader.next;
        uint64_t ends = reader.left >= WINDOW + WORD && count >= WINDOW ? ends_in(window) : 0;
        size_t used = 0;
        if (ends == UINT64_MAX) {
            for (; used < WINDOW; used++, cell += row_size) {
                value += delta_of(window[used]);
                memcpy(cell, &value, size);
            }
            count -= WINDOW;
            ends = 0;
        }
        for (; ends; ends &= ends - 1, count--, cell += row_size) {
            size_t length = (size_t)__builtin_ctzll(ends) + 1 - used;
            if (length > WORD)
                break;
            value +=
                delta_of(join_sevens(word_at(window + used) & UINT64_MAX >> 8 * (WORD - length)));
            memcpy(cell, &value, size);
            used += length;
        }
        reader_bytes(&reader, used);
        if (!used) {
            value += reader_delta(&reader);
            memcpy(cell, &value, size);
            cell += row_size;
            count--;
        }
    }
    return !reader.failed && !reader.left;
}

static bool unpack_numbers(struct reader reader, struct column_schema column, uint8_t *row,
                           size_t row_size, size_t count)
{
    uint8_t *cell = row + column.offset;
    return column.size == sizeof(uint32_t)
               ? unpack_sized(reader, sizeof(uint32_t), cell, row_size, count)
           : column.size == sizeof(uint64_t)
               ? unpack_sized(reader, sizeof(uint64_t), cell, row_size, count)
               : unpack_sized(reader, sizeof(uint16_t), cell, row_size, count);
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
