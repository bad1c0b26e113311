/* Bytes that someone else owns, and a growing buffer to write bytes or text into. */
#pragma once

#include "base/vector.h"

struct bytes {
    const uint8_t *data;
    size_t size;
};

struct buffer {
    uint8_t *data;
    size_t size, capacity;
};

enum { VARINT_MAX_SIZE = 10 };

static inline struct bytes bytes_of_text(const char *text)
{
    return (struct bytes){(const uint8_t *)text, strlen(text)};
}

static inline bool bytes_equal(struct bytes a, struct bytes b)
{
    return a.size == b.size && (!a.size || memcmp(a.data, b.data, a.size) == 0);
}

static inline struct bytes buffer_bytes(const struct buffer *buffer)
{
    return (struct bytes){buffer->data, buffer->size};
}

/* Room for `size` more bytes; the caller adds what it used to buffer->size. */
static inline uint8_t *buffer_room(struct buffer *buffer, size_t size)
{
    if (buffer->capacity - buffer->size < size || !buffer->data)
        buffer->data = vector_grow(buffer->data, &buffer->capacity, buffer->size + size, 1);
    return buffer->data + buffer->size;
}

static inline void buffer_u8(struct buffer *buffer, uint8_t value)
{
    *buffer_room(buffer, 1) = value;
    buffer->size++;
}

/* Unsigned LEB128. */
static inline void buffer_varint(struct buffer *buffer, uint64_t value)
{
    uint8_t *out = buffer_room(buffer, VARINT_MAX_SIZE);
    for (; value >= 0x80; value >>= 7)
        *out++ = (uint8_t)(value | 0x80);
    *out++ = (uint8_t)value;
    buffer->size = (size_t)(out - buffer->data);
}

/* A difference, modulo 2^64, zigzag-coded so that small negative ones stay short. */
static inline void buffer_delta(struct buffer *buffer, uint64_t difference)
{
    buffer_varint(buffer, difference << 1 ^ -(difference >> 63));
}

void buffer_append(struct buffer *buffer, struct bytes bytes);
void buffer_u32(struct buffer *buffer, uint32_t value); /* little-endian */
/* A varint length, then the bytes. */
void buffer_blob(struct buffer *buffer, struct bytes bytes);
/* As a blob; NULL is written as the empty string. */
void buffer_string(struct buffer *buffer, const char *text);
void buffer_print(struct buffer *buffer, const char *text);
void buffer_printf(struct buffer *buffer, const char *format, ...) PRINTF_LIKE(2, 3);
/* Removes the first `size` bytes. */
void buffer_consume(struct buffer *buffer, size_t size);
/* The contents with a NUL after them, until the next write. */
NEVER_NULL char *buffer_text(struct buffer *buffer);
/* The same, but the caller owns the text and the buffer is left empty. */
NEVER_NULL char *buffer_take_text(struct buffer *buffer);
void buffer_cleanup(struct buffer *buffer);
