#include "base/buffer.h"

void buffer_append(struct buffer *buffer, struct bytes bytes)
{
    if (!bytes.size)
        return;
    memcpy(buffer_room(buffer, bytes.size), bytes.data, bytes.size);
    buffer->size += bytes.size;
}

void buffer_u32(struct buffer *buffer, uint32_t value)
{
    for (int shift = 0; shift < 32; shift += 8)
        buffer_u8(buffer, (uint8_t)(value >> shift));
}

void buffer_blob(struct buffer *buffer, struct bytes bytes)
{
    buffer_varint(buffer, bytes.size);
    buffer_append(buffer, bytes);
}

void buffer_string(struct buffer *buffer, const char *text)
{
    buffer_blob(buffer, bytes_of_text(text ? text : ""));
}

void buffer_print(struct buffer *buffer, const char *text)
{
    buffer_append(buffer, bytes_of_text(text));
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    SCOPED(heap) char *text = xvasprintf(format, arguments);
    va_end(arguments);
    buffer_print(buffer, text);
}

void buffer_consume(struct buffer *buffer, size_t size)
{
    buffer->size -= size;
    if (size && buffer->size)
        memmove(buffer->data, buffer->data + size, buffer->size);
}

char *buffer_text(struct buffer *buffer)
{
    *buffer_room(buffer, 1) = 0;
    return (char *)buffer->data;
}

char *buffer_take_text(struct buffer *buffer)
{
    char *text = buffer_text(buffer);
    *buffer = (struct buffer){0};
    return text;
}

void buffer_cleanup(struct buffer *buffer)
{
    free(buffer->data);
    *buffer = (struct buffer){0};
}
