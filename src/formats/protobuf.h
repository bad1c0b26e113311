/*
 * The wire format of Protocol Buffers (protobuf.dev/programming-guides/encoding), without schemas:
 * a message is a run of numbered fields, and the caller knows what each number means.
 */
#pragma once

#include "base/reader.h"

enum wire_type { WIRE_VARINT = 0, WIRE_FIXED64 = 1, WIRE_BYTES = 2, WIRE_FIXED32 = 5 };

struct protobuf_field {
    uint32_t number;
    enum wire_type type;
    uint64_t value;     /* 0 for WIRE_BYTES; a negative int32 or int64 is in two's complement */
    struct bytes bytes; /* a string, a message or packed numbers; empty for the other types */
};

/* False at the end of the message, and at damage, which fails the reader. */
bool protobuf_next(struct reader *message, struct protobuf_field *out);
/* Appends what one field of a repeated integer holds, packed or not. Damage fails `message`. */
void protobuf_repeated(struct reader *message, const struct protobuf_field *field, u64_vector *out);
/* Reads a message of plain numbers into values[number]; the others are 0. False if damaged. */
bool protobuf_numbers(struct bytes message, uint64_t *values, size_t count);

/* A number is written even if it is 0, which proto2 tells from an absent one. */
void protobuf_put_number(struct buffer *out, uint32_t number, uint64_t value);
void protobuf_put_bytes(struct buffer *out, uint32_t number, struct bytes bytes);
/* Readers refuse a string that is not UTF-8, so any other byte becomes U+FFFD. */
void protobuf_put_text(struct buffer *out, uint32_t number, const char *text);
void protobuf_put_packed(struct buffer *out, uint32_t number, const u64_vector *values);
/* What is written between these two is the field's message. They nest. */
size_t protobuf_begin(struct buffer *out, uint32_t number);
void protobuf_end(struct buffer *out, size_t begun);
