/*
 * The one way in for outside bytes. A read past the end gives zero and marks the reader as
 * failed for good, so a parser reads all its fields and checks once.
 */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

struct reader {
    const uint8_t *next;
    size_t left;
    bool failed;
};

static inline struct reader reader_of(struct bytes bytes)
{
    return (struct reader){bytes.data, bytes.size, false};
}

static inline void reader_fail(struct reader *reader)
{
    reader->left = 0;
    reader->failed = true;
}

static inline struct bytes reader_bytes(struct reader *reader, uint64_t size)
{
    if (size > reader->left) {
        reader_fail(reader);
        size = 0;
    }
    struct bytes bytes = {reader->next, (size_t)size};
    if (size) {
        reader->next += size;
        reader->left -= (size_t)size;
    }
    return bytes;
}

/* A little-endian number of up to 8 bytes. */
__attribute__((always_inline)) static inline uint64_t reader_uint(struct reader *reader,
                                                                  size_t size)
{
    _Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "Sonde runs on little-endian CPUs");
    uint64_t value = 0;
    if (size <= reader->left)
        memcpy(&value, reader->next, size);
    reader_bytes(reader, size);
    return value;
}

static inline uint8_t reader_u8(struct reader *reader)
{
    return (uint8_t)reader_uint(reader, 1);
}

static inline uint16_t reader_u16(struct reader *reader)
{
    return (uint16_t)reader_uint(reader, 2);
}

static inline uint32_t reader_u32(struct reader *reader)
{
    return (uint32_t)reader_uint(reader, 4);
}

static inline uint64_t reader_u64(struct reader *reader)
{
    return reader_uint(reader, 8);
}

static inline uint64_t reader_varint(struct reader *reader)
{
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64 && reader->left; shift += 7) {
        uint8_t byte = *reader->next++;
        reader->left--;
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80 && (shift < 63 || byte <= 1))
            return value;
    }
    reader_fail(reader);
    return 0;
}

/* DWARF's signed LEB128. */
static inline int64_t reader_signed_leb(struct reader *reader)
{
    size_t before = reader->left;
    uint64_t value = reader_varint(reader);
    size_t bits = (before - reader->left) * 7;
    return bits && bits < 64 ? (int64_t)(value << (64 - bits)) >> (64 - bits) : (int64_t)value;
}

/* The inverse of buffer_delta. */
static inline uint64_t reader_delta(struct reader *reader)
{
    uint64_t coded = reader_varint(reader);
    return coded >> 1 ^ -(coded & 1);
}

/* A varint that must fit 32 bits. */
uint32_t reader_varint32(struct reader *reader);
/* The length of a list whose items take at least a byte each, so it bounds an allocation. */
size_t reader_count(struct reader *reader);
struct bytes reader_blob(struct reader *reader);
/* A blob as a string that the caller owns. */
NEVER_NULL char *reader_string(struct reader *reader);
/* A NUL-terminated string in place. */
NEVER_NULL const char *reader_c_string(struct reader *reader);
/* A reader that starts `offset` bytes in. */
struct reader reader_at(struct bytes bytes, uint64_t offset);
MUST_USE struct error *reader_check(const struct reader *reader, const char *what);
