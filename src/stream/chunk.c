#include "stream/chunk.h"

#include "base/digest.h"

static const uint8_t sync_marker[4] = {0xd3, 'S', 'N', 'D'};

enum { STORED_SIZE_OFFSET = 12, CHECKED_HEADER_SIZE = CHUNK_HEADER_SIZE - 4 };

static uint32_t chunk_crc(const uint8_t *header, struct bytes payload)
{
    return crc32_extend(crc32_extend(0, (struct bytes){header, CHECKED_HEADER_SIZE}), payload);
}

void chunk_write(struct buffer *out, const struct chunk *chunk)
{
    size_t start = out->size;
    buffer_append(out, (struct bytes){sync_marker, sizeof sync_marker});
    buffer_u8(out, chunk->channel);
    buffer_u8(out, chunk->codec);
    buffer_u8(out, chunk->flags);
    buffer_u8(out, 0);
    buffer_u32(out, chunk->sequence);
    buffer_u32(out, (uint32_t)chunk->payload.size);
    buffer_u32(out, chunk->codec == CODEC_NONE ? (uint32_t)chunk->payload.size : chunk->raw_size);
    buffer_u32(out, chunk_crc(out->data + start, chunk->payload));
    buffer_append(out, chunk->payload);
}

enum chunk_status chunk_read(struct bytes input, struct chunk *chunk)
{
    if (input.size && memcmp(input.data, sync_marker, MIN(input.size, sizeof sync_marker)) != 0)
        return CHUNK_DAMAGED;
    struct reader reader = reader_at(input, sizeof sync_marker);
    chunk->channel = reader_u8(&reader);
    chunk->codec = reader_u8(&reader);
    chunk->flags = reader_u8(&reader);
    reader_u8(&reader);
    chunk->sequence = reader_u32(&reader);
    uint32_t stored_size = reader_u32(&reader);
    chunk->raw_size = reader_u32(&reader);
    uint32_t crc = reader_u32(&reader);
    if (stored_size > CHUNK_MAX_SIZE || chunk->raw_size > CHUNK_MAX_SIZE ||
        (!reader.failed && chunk->codec == CODEC_NONE && chunk->raw_size != stored_size))
        return CHUNK_DAMAGED;
    chunk->payload = reader_bytes(&reader, stored_size);
    if (reader.failed)
        return CHUNK_INCOMPLETE;
    return crc == chunk_crc(input.data, chunk->payload) ? CHUNK_WHOLE : CHUNK_DAMAGED;
}

size_t chunk_total_size(struct bytes input)
{
    struct reader reader = reader_at(input, STORED_SIZE_OFFSET);
    return CHUNK_HEADER_SIZE + (size_t)reader_u32(&reader);
}

size_t chunk_find(struct bytes input, size_t from)
{
    /* Whole files pass through here, and memmem is slow with so short a needle. */
    for (; from < input.size; from++) {
        const uint8_t *found = memchr(input.data + from, sync_marker[0], input.size - from);
        from = found ? (size_t)(found - input.data) : input.size;
        if (input.size - from < sizeof sync_marker)
            break;
        if (memcmp(input.data + from, sync_marker, sizeof sync_marker) == 0)
            return from;
    }
    return input.size;
}

void record_write(struct buffer *out, uint64_t tag, struct bytes body)
{
    buffer_varint(out, tag);
    buffer_blob(out, body);
}

bool record_next(struct reader *payload, struct record *record)
{
    if (!payload->left)
        return false;
    record->tag = reader_varint(payload);
    record->body = reader_of(reader_blob(payload));
    return !payload->failed;
}
