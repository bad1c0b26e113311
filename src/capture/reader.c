#include "capture/reader.h"

#include "capture/compress.h"
#include "os/file.h"

bool capture_recognize(struct bytes bytes)
{
    /* An archive or another container may hold a capture, but not this near to its start. */
    enum { TRIES = 16 };
    struct chunk chunk;
    size_t offset = chunk_find(bytes, 0);
    if (offset == 0 && bytes.size)
        return true;
    for (int left = TRIES; left && offset < bytes.size;
         left--, offset = chunk_find(bytes, offset + 1))
        if (chunk_read((struct bytes){bytes.data + offset, bytes.size - offset}, &chunk) ==
            CHUNK_WHOLE)
            return true;
    return false;
}

struct walk {
    struct decoder *decoder;
    struct capture_health *health;
    struct buffer raw;
    bool has_sequence;
    uint32_t next_sequence;
};

static struct error *take_chunk(struct walk *walk, const struct chunk *chunk)
{
    walk->health->chunks++;
    if (chunk->channel != CHANNEL_SAMPLES)
        return NULL;
    if (chunk->codec > CODEC_ZSTD)
        return error_new(
            "it is compressed with codec %u, which this version does not know; upgrade Sonde",
            chunk->codec);
    /* A ring buffer starts at any number. */
    if (walk->has_sequence && chunk->sequence != walk->next_sequence) {
        walk->health->missing_chunks++;
        decoder_note_gap(walk->decoder);
    }
    walk->health->raw_size += CHUNK_HEADER_SIZE + chunk->raw_size;
    walk->has_sequence = true;
    walk->next_sequence = chunk->sequence + 1;
    if (chunk->codec == CODEC_ZSTD && !decompress(chunk->payload, chunk->raw_size, &walk->raw)) {
        walk->health->damaged_bytes += chunk->payload.size;
        decoder_note_gap(walk->decoder);
        return NULL;
    }
    return decoder_feed(walk->decoder,
                        chunk->codec == CODEC_ZSTD ? buffer_bytes(&walk->raw) : chunk->payload,
                        chunk->flags & CHUNK_STARTS_EPOCH);
}

static struct error *walk_chunks(struct walk *walk, struct bytes bytes)
{
    size_t good_end = 0;
    for (size_t offset = 0; offset < bytes.size;) {
        struct chunk chunk;
        if (chunk_read((struct bytes){bytes.data + offset, bytes.size - offset}, &chunk) !=
            CHUNK_WHOLE) {
            offset = chunk_find(bytes, offset + 1);
            continue;
        }
        walk->health->damaged_bytes += offset - good_end;
        good_end = offset += CHUNK_HEADER_SIZE + chunk.payload.size;
        TRY(take_chunk(walk, &chunk));
    }
    walk->health->cut_bytes = bytes.size - good_end;
    return NULL;
}

struct error *capture_read(const char *path, const struct stream_listener *listener, void *context,
                           struct capture_health *health)
{
    SCOPED(file_view) struct file_view file = {0};
    TRY(file_view_open(path, &file));
    SCOPED(decoder) struct decoder *decoder = decoder_new(listener, context);
    struct walk walk = {.decoder = decoder, .health = health};
    *health = (struct capture_health){.size = file.bytes.size};
    struct error *error = walk_chunks(&walk, file.bytes);
    buffer_cleanup(&walk.raw);
    health->decoded = *decoder_totals(decoder);
    return error ? error_wrap(error, "cannot read %s", path) : NULL;
}
