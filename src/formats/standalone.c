#include "formats/standalone.h"

#include "capture/compress.h"
#include "capture/scan.h"
#include "formats/carried_files.h"
#include "result/result.h"
#include "stream/decoder.h"

struct splitter {
    const struct file_view *source; /* may be NULL */
    struct draft capture;
    struct carried_files files;
    bool has_samples;
    uint32_t next_sequence;
};

static void splitter_cleanup(struct splitter *splitter)
{
    draft_cleanup(&splitter->capture);
    carried_files_cleanup(&splitter->files);
}

/* The sequence number stays, so that a reader still sees which chunks are missing. */
static struct error *add_plain_samples(struct splitter *splitter, struct chunk chunk)
{
    SCOPED(buffer) struct buffer compressed = {0}, stored = {0};
    if (records_lack_facts(chunk.payload))
        chunk.flags |= CHUNK_LACKS_FACTS;
    compress_append(&compressed, chunk.payload);
    if (compressed.size <= CHUNK_MAX_SIZE) {
        chunk.codec = CODEC_ZSTD;
        chunk.raw_size = (uint32_t)chunk.payload.size;
        chunk.payload = buffer_bytes(&compressed);
    }
    chunk_write(&stored, &chunk);
    return draft_write(&splitter->capture, buffer_bytes(&stored));
}

static struct error *add_samples(struct splitter *splitter, const struct chunk *chunk)
{
    splitter->has_samples = true;
    splitter->next_sequence = chunk->sequence + 1;
    return chunk->codec == CODEC_NONE ? add_plain_samples(splitter, *chunk)
                                      : draft_write(&splitter->capture, chunk_stored_bytes(chunk));
}

/* Damage within a carried file costs no samples, and must not be reported as if it did. */
static struct error *add_damage(struct splitter *splitter, struct bytes bytes)
{
    struct chunk chunk = {0};
    if (!bytes.size)
        return NULL;
    chunk_read(bytes, &chunk);
    return chunk.channel == CHANNEL_FILES ? NULL : draft_write(&splitter->capture, bytes);
}

static struct error *add_notices(struct splitter *splitter)
{
    SCOPED(buffer) struct buffer records = {0}, body = {0};
    FOR_EACH (warning, &splitter->files.warnings) {
        body.size = 0;
        buffer_string(&body, *warning);
        record_write(&records, RECORD_NOTICE, buffer_bytes(&body));
    }
    if (!records.size || !splitter->has_samples)
        return NULL;
    return add_plain_samples(splitter, (struct chunk){.channel = CHANNEL_SAMPLES,
                                                      .sequence = splitter->next_sequence,
                                                      .payload = buffer_bytes(&records)});
}

static struct bytes between(const uint8_t *from, const uint8_t *to)
{
    return (struct bytes){from, (size_t)(to - from)};
}

static struct error *split(struct splitter *splitter, struct bytes bytes)
{
    SCOPED(vector) chunk_list chunks = {0};
    TRY(chunks_scan(bytes, splitter->source, &chunks));
    const uint8_t *good_end = bytes.data;
    FOR_EACH (chunk, &chunks) {
        struct bytes stored = chunk_stored_bytes(chunk);
        TRY(add_damage(splitter, between(good_end, stored.data)));
        good_end = stored.data + stored.size;
        if (chunk->channel == CHANNEL_FILES)
            TRY(carried_files_take(&splitter->files, chunk));
        else if (chunk->channel == CHANNEL_SAMPLES)
            TRY(add_samples(splitter, chunk));
        if (splitter->source)
            file_view_pass(splitter->source, stored);
    }
    carried_files_finish(&splitter->files);
    TRY(add_notices(splitter));
    return add_damage(splitter, between(good_end, bytes.data + bytes.size));
}

static struct error *unpack(struct bytes bytes, const struct file_view *source,
                            const char *directory)
{
    SCOPED(splitter) struct splitter splitter = {.source = source};
    SCOPED(heap) char *path = path_join(directory, CAPTURE_NAME);
    TRY(draft_open(&splitter.capture, directory));
    TRY(split(&splitter, bytes));
    return draft_commit(&splitter.capture, path);
}

struct error *standalone_unpack(struct bytes bytes, const char *directory)
{
    return unpack(bytes, NULL, directory);
}

struct error *standalone_unpack_file(const struct file_view *file, const char *directory)
{
    return unpack(file->bytes, file, directory);
}
