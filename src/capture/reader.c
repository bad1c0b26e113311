#include "capture/reader.h"

#include "base/text.h"
#include "capture/compress.h"
#include "os/parallel.h"

enum { SKIM_BATCH_SIZE = 4 };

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

/* A ring buffer starts at any number. */
static bool follows_gap(const struct capture_file *file, const struct chunk *chunk)
{
    return chunk != file->chunks.items && chunk->sequence != chunk[-1].sequence + 1;
}

static struct error *add_chunk(struct capture_file *file, const struct chunk *chunk)
{
    file->health.chunks++;
    if (chunk->channel != CHANNEL_SAMPLES)
        return NULL;
    if (chunk->codec > CODEC_ZSTD)
        return error_new(
            "it is compressed with codec %u, which this version does not know; upgrade Sonde",
            chunk->codec);
    if (chunk->flags & CHUNK_STARTS_EPOCH && file->chunks.count)
        vector_push(&file->epoch_ends, file->chunks.count);
    vector_push(&file->chunks, *chunk);
    file->health.missing_chunks += follows_gap(file, vector_last(&file->chunks));
    file->health.raw_size += CHUNK_HEADER_SIZE + chunk->raw_size;
    return NULL;
}

struct error *capture_file_open(const char *path, struct capture_file *file)
{
    *file = (struct capture_file){.path = path};
    TRY(file_view_open(path, &file->view));
    struct bytes bytes = file->view.bytes;
    struct chunk_scan scan = {bytes, .source = &file->view};
    size_t good_end = 0;
    for (struct chunk chunk; chunk_scan_next(&scan, &chunk); good_end = scan.offset) {
        file->health.damaged_bytes += scan.offset - chunk_stored_bytes(&chunk).size - good_end;
        TRY_WHILE(add_chunk(file, &chunk), "cannot read %s", path);
    }
    TRY_WHILE(chunk_scan_check(&scan), "cannot read %s", path);
    vector_push(&file->epoch_ends, file->chunks.count);
    file->health.size = bytes.size;
    file->health.cut_bytes = bytes.size - good_end;
    return NULL;
}

void capture_file_cleanup(struct capture_file *file)
{
    file_view_cleanup(&file->view);
    vector_free(&file->chunks);
    vector_free(&file->epoch_ends);
}

/* A chunk's records. Its buffer serves one chunk after another. */
struct opened_chunk {
    const struct chunk *chunk;
    struct buffer raw;
    bool is_damaged;
};

static void opened_chunk_cleanup(struct opened_chunk *opened)
{
    buffer_cleanup(&opened->raw);
}

static void open_chunk(struct opened_chunk *opened, const struct chunk *chunk)
{
    opened->chunk = chunk;
    opened->is_damaged =
        chunk->codec == CODEC_ZSTD && !decompress(chunk->payload, chunk->raw_size, &opened->raw);
}

static struct error *feed_chunk(const struct capture_file *file, const struct opened_chunk *opened,
                                struct decoder *decoder)
{
    const struct chunk *chunk = opened->chunk;
    struct bytes records = chunk->codec == CODEC_ZSTD ? buffer_bytes(&opened->raw) : chunk->payload;
    if (opened->is_damaged)
        decoder_note_gap(decoder);
    else
        TRY_WHILE(decoder_feed(decoder, records, chunk->flags & CHUNK_STARTS_EPOCH),
                  "cannot read %s", file->path);
    file_view_pass(&file->view, chunk_stored_bytes(chunk));
    return NULL;
}

struct error *capture_file_read_epoch(const struct capture_file *file, size_t epoch,
                                      const struct stream_listener *listener, void *context,
                                      struct capture_health *health)
{
    SCOPED(decoder) struct decoder *decoder = decoder_new(listener, context);
    SCOPED(opened_chunk) struct opened_chunk opened = {0};
    const uint64_t *ends = file->epoch_ends.items;
    for (size_t at = epoch ? ends[epoch - 1] : 0; at < ends[epoch]; at++) {
        open_chunk(&opened, &file->chunks.items[at]);
        if (follows_gap(file, opened.chunk))
            decoder_note_gap(decoder);
        TRY(feed_chunk(file, &opened, decoder));
        health->damaged_bytes += opened.is_damaged ? opened.chunk->payload.size : 0;
    }
    decoder_totals_add(&health->decoded, decoder_totals(decoder));
    return NULL;
}

/* Skimming is nearly all unpacking, so a few chunks are unpacked at once. */
struct skim_batch {
    struct opened_chunk opened[SKIM_BATCH_SIZE];
    size_t count;
};

static void skim_batch_cleanup(struct skim_batch *batch)
{
    FOR_EACH_IN_ARRAY (opened, batch->opened)
        opened_chunk_cleanup(opened);
}

static void open_batched(void *batch, size_t index)
{
    struct opened_chunk *opened = &((struct skim_batch *)batch)->opened[index];
    open_chunk(opened, opened->chunk);
}

static struct error *skim_batched(const struct capture_file *file, struct skim_batch *batch,
                                  struct decoder *decoder)
{
    parallel_for(batch->count, open_batched, batch);
    for (size_t i = 0; i < batch->count; i++)
        TRY(feed_chunk(file, &batch->opened[i], decoder));
    batch->count = 0;
    return NULL;
}

struct error *capture_file_skim(const struct capture_file *file,
                                const struct stream_listener *listener, void *context)
{
    SCOPED(decoder) struct decoder *decoder = decoder_new(listener, context);
    SCOPED(skim_batch) struct skim_batch batch = {0};
    decoder_skim(decoder);
    FOR_EACH (chunk, &file->chunks) {
        if (follows_gap(file, chunk) || batch.count == SKIM_BATCH_SIZE)
            TRY(skim_batched(file, &batch, decoder));
        if (follows_gap(file, chunk))
            decoder_note_gap(decoder);
        if (!(chunk->flags & CHUNK_LACKS_FACTS) || chunk->flags & CHUNK_STARTS_EPOCH)
            batch.opened[batch.count++].chunk = chunk;
    }
    return skim_batched(file, &batch, decoder);
}

static void note_analysis(void *context, const char *key, const char *value)
{
    if (text_equal(key, "analysis"))
        text_replace(context, value);
}

struct error *capture_read_analysis(const char *path, char **analysis)
{
    static const struct stream_listener listener = {.property = note_analysis};
    SCOPED(capture_file) struct capture_file file = {.path = path};
    SCOPED(decoder) struct decoder *decoder = decoder_new(&listener, analysis);
    SCOPED(opened_chunk) struct opened_chunk opened = {0};
    TRY(file_view_open(path, &file.view));
    decoder_skim(decoder);
    struct chunk_scan scan = {file.view.bytes, .source = &file.view};
    for (struct chunk chunk; !*analysis && chunk_scan_next(&scan, &chunk);) {
        TRY_WHILE(add_chunk(&file, &chunk), "cannot read %s", path);
        if (chunk.channel != CHANNEL_SAMPLES)
            continue;
        if (follows_gap(&file, vector_last(&file.chunks)))
            decoder_note_gap(decoder);
        open_chunk(&opened, &chunk);
        TRY(feed_chunk(&file, &opened, decoder));
    }
    TRY_WHILE(chunk_scan_check(&scan), "cannot read %s", path);
    return NULL;
}

struct error *capture_read(const char *path, const struct stream_listener *listener, void *context,
                           struct capture_health *health)
{
    SCOPED(capture_file) struct capture_file file;
    TRY(capture_file_open(path, &file));
    *health = file.health;
    if (!listener->thread && !listener->thread_end && !listener->sample && !listener->interval)
        return capture_file_skim(&file, listener, context);
    for (size_t epoch = 0; epoch < file.epoch_ends.count; epoch++)
        TRY(capture_file_read_epoch(&file, epoch, listener, context, health));
    return NULL;
}
