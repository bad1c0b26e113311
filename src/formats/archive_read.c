#include "capture/compress.h"
#include "capture/expansion.h"
#include "capture/scan.h"
#include "formats/archive.h"
#include "image/cache.h"
#include "result/files.h"

#include <inttypes.h>

struct unpacker {
    const char *directory;
    struct result_file file;
    struct cache_entry binary;
    struct identity identity;
    enum cache_role role;
    struct buffer raw;
    uint64_t size, entry_count;
    bool has_ended;
};

static void unpacker_cleanup(struct unpacker *unpacker)
{
    result_file_cleanup(&unpacker->file);
    cache_entry_cleanup(&unpacker->binary);
    buffer_cleanup(&unpacker->raw);
}

bool archive_recognize(struct bytes bytes)
{
    struct chunk chunk;
    struct record record;
    if (chunk_read(bytes, &chunk) != CHUNK_WHOLE || chunk.channel != CHANNEL_FILES)
        return false;
    struct reader payload = reader_of(chunk.payload);
    return record_next(&payload, &record) && record.tag == ARCHIVE_HEADER;
}

static struct error *end_entry(struct unpacker *unpacker)
{
    TRY(result_file_commit(&unpacker->file));
    return unpacker->binary.draft.path
               ? cache_entry_commit(&unpacker->binary, &unpacker->identity, unpacker->role)
               : NULL;
}

/* An entry of a role or a name that this version does not know is passed over. */
static struct error *begin_entry(struct unpacker *unpacker, struct reader *body)
{
    uint64_t role = reader_varint(body);
    SCOPED(heap) char *name = reader_string(body);
    uint64_t kind = reader_varint(body);
    unpacker->identity = identity_make(kind, reader_blob(body));
    TRY(reader_check(body, "entry"));
    if (role == ARCHIVED_RESULT_FILE)
        return result_file_open(&unpacker->file, unpacker->directory, name);
    unpacker->role = role == ARCHIVED_BINARY ? CACHED_FILE : CACHED_DEBUG;
    SCOPED(heap) char *cached = cache_path(&unpacker->identity, unpacker->role);
    /* A stranger's file must not displace one that this user already has. */
    return role <= ARCHIVED_DEBUG_FILE && cached && !file_exists(cached)
               ? cache_entry_open(&unpacker->binary)
               : NULL;
}

static struct error *take_record(struct unpacker *unpacker, struct record *record)
{
    uint64_t version;
    switch (record->tag) {
    case ARCHIVE_HEADER:
        version = reader_varint(&record->body);
        return version <= ARCHIVE_VERSION
                   ? NULL
                   : error_new("it has archive format %" PRIu64
                               ", and this version reads up to %d; upgrade Sonde",
                               version, ARCHIVE_VERSION);
    case ARCHIVE_ENTRY:
        TRY(files_check_count(++unpacker->entry_count, unpacker->size));
        TRY(end_entry(unpacker));
        return begin_entry(unpacker, &record->body);
    case ARCHIVE_DATA: {
        struct bytes bytes = reader_bytes(&record->body, record->body.left);
        return unpacker->binary.draft.path ? cache_entry_write(&unpacker->binary, bytes)
                                           : result_file_write(&unpacker->file, bytes);
    }
    case ARCHIVE_END:
        unpacker->has_ended = true;
        return end_entry(unpacker);
    default:
        return record->tag & 1
                   ? error_new("it has a record that this version does not know; upgrade Sonde")
                   : NULL;
    }
}

struct error *archive_unpack(struct bytes bytes, const char *directory)
{
    SCOPED(unpacker) struct unpacker unpacker = {.directory = directory, .size = bytes.size};
    SCOPED(vector) chunk_list chunks = {0};
    TRY(chunks_scan(bytes, NULL, &chunks));
    size_t offset = 0;
    for (uint32_t sequence = 0; !unpacker.has_ended; sequence++) {
        struct bytes rest = {bytes.data + offset, bytes.size - offset};
        struct chunk chunk = sequence < chunks.count ? chunks.items[sequence] : (struct chunk){0};
        bool is_next = sequence < chunks.count && chunk_stored_bytes(&chunk).data == rest.data;
        if (!is_next && chunk_read(rest, &chunk) == CHUNK_INCOMPLETE)
            return error_new("the archive is cut off after %zu bytes; copy it again", bytes.size);
        if (!is_next || chunk.sequence != sequence || chunk.codec > CODEC_ZSTD ||
            (chunk.codec == CODEC_ZSTD &&
             !decompress(chunk.payload, chunk.raw_size, &unpacker.raw)))
            return error_new("the archive is damaged near byte %zu; copy it again", offset);
        offset += chunk_stored_bytes(&chunk).size;
        struct reader payload =
            reader_of(chunk.codec == CODEC_ZSTD ? buffer_bytes(&unpacker.raw) : chunk.payload);
        for (struct record record; record_next(&payload, &record);)
            TRY(take_record(&unpacker, &record));
        TRY(reader_check(&payload, "archive"));
    }
    return NULL;
}
