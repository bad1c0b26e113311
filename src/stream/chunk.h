/*
 * The container of the link, the standalone file and the result: checksummed chunks that hold
 * typed records. docs/stream.md specifies it.
 */
#pragma once

#include "base/reader.h"

/* In order of priority on a link. */
enum channel { CHANNEL_CONTROL, CHANNEL_SAMPLES, CHANNEL_IO, CHANNEL_FILES, CHANNEL_COUNT };

enum codec { CODEC_NONE, CODEC_ZSTD };

enum {
    CHUNK_STARTS_EPOCH = 1,
    CHUNK_LACKS_FACTS = 2, /* a hint that a reader who skims may skip it */
    CHUNK_HEADER_SIZE = 24,
    CHUNK_MAX_SIZE = 16 << 20, /* of a payload, stored or raw */
};

struct chunk {
    uint8_t channel, codec, flags;
    uint32_t sequence; /* counts within the channel */
    uint32_t raw_size;
    struct bytes payload;
};

enum chunk_status { CHUNK_WHOLE, CHUNK_INCOMPLETE, CHUNK_DAMAGED };

void chunk_write(struct buffer *out, const struct chunk *chunk);
/* Reads the chunk at the start of `input`; it takes CHUNK_HEADER_SIZE plus its payload. */
enum chunk_status chunk_read(struct bytes input, struct chunk *chunk);
/* The same length, for a chunk that this process wrote itself and need not check. */
size_t chunk_total_size(struct bytes input);
/* The offset of the first sync marker at or after `from`, or the input's size. */
size_t chunk_find(struct bytes input, size_t from);

/* An odd tag must be understood; a reader skips unknown even ones. */
#define TAG_OPTIONAL(type) ((type) << 1)
#define TAG_REQUIRED(type) ((type) << 1 | 1)

struct record {
    uint64_t tag;
    struct reader body;
};

void record_write(struct buffer *out, uint64_t tag, struct bytes body);
/* False at the end of the payload, which has failed if it ended inside a record. */
bool record_next(struct reader *payload, struct record *record);
