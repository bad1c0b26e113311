#include "formats/protobuf.h"

#include "base/text.h"

enum { TYPE_BITS = 3, LAST_FIELD_NUMBER = (1 << 29) - 1 };

bool protobuf_next(struct reader *message, struct protobuf_field *out)
{
    if (!message->left)
        return false;
    uint64_t tag = reader_varint(message), number = tag >> TYPE_BITS;
    *out = (struct protobuf_field){.number = (uint32_t)number,
                                   .type = (enum wire_type)(tag & ((1 << TYPE_BITS) - 1))};
    switch (out->type) {
    case WIRE_VARINT:
        out->value = reader_varint(message);
        break;
    case WIRE_FIXED64:
        out->value = reader_u64(message);
        break;
    case WIRE_BYTES:
        out->bytes = reader_blob(message);
        break;
    case WIRE_FIXED32:
        out->value = reader_u32(message);
        break;
    default:
        reader_fail(message);
    }
    if (!number || number > LAST_FIELD_NUMBER)
        reader_fail(message);
    return !message->failed;
}

void protobuf_repeated(struct reader *message, const struct protobuf_field *field, u64_vector *out)
{
    if (field->type != WIRE_BYTES)
        vector_push(out, field->value);
    struct reader packed = reader_of(field->bytes);
    while (packed.left)
        vector_push(out, reader_varint(&packed));
    if (packed.failed)
        reader_fail(message);
}

bool protobuf_numbers(struct bytes message, uint64_t *values, size_t count)
{
    memset(values, 0, count * sizeof *values);
    struct reader reader = reader_of(message);
    for (struct protobuf_field field; protobuf_next(&reader, &field);)
        if (field.number < count)
            values[field.number] = field.value;
    return !reader.failed;
}

static void put_tag(struct buffer *out, uint32_t number, enum wire_type type)
{
    buffer_varint(out, (uint64_t)number << TYPE_BITS | type);
}

void protobuf_put_number(struct buffer *out, uint32_t number, uint64_t value)
{
    put_tag(out, number, WIRE_VARINT);
    buffer_varint(out, value);
}

void protobuf_put_bytes(struct buffer *out, uint32_t number, struct bytes bytes)
{
    put_tag(out, number, WIRE_BYTES);
    buffer_blob(out, bytes);
}

void protobuf_put_text(struct buffer *out, uint32_t number, const char *text)
{
    size_t begun = protobuf_begin(out, number);
    for (; *text; text += MAX(utf8_length(text), 1))
        buffer_append(out, utf8_length(text)
                               ? (struct bytes){(const uint8_t *)text, utf8_length(text)}
                               : bytes_of_text("\xef\xbf\xbd"));
    protobuf_end(out, begun);
}

void protobuf_put_packed(struct buffer *out, uint32_t number, const u64_vector *values)
{
    size_t begun = protobuf_begin(out, number);
    FOR_EACH (value, values)
        buffer_varint(out, *value);
    protobuf_end(out, begun);
}

size_t protobuf_begin(struct buffer *out, uint32_t number)
{
    put_tag(out, number, WIRE_BYTES);
    return out->size;
}

void protobuf_end(struct buffer *out, size_t begun)
{
    /* The length is known only now: it is appended, then moved before the contents. */
    size_t size = out->size - begun;
    buffer_varint(out, size);
    uint8_t length[VARINT_MAX_SIZE];
    size_t length_size = out->size - begun - size;
    memcpy(length, out->data + begun + size, length_size);
    memmove(out->data + begun + length_size, out->data + begun, size);
    memcpy(out->data + begun, length, length_size);
}
