#include "formats/carried_files.h"

#include "capture/compress.h"
#include "capture/expansion.h"
#include "formats/archive.h"
#include "image/image.h"
#include "target/target.h"

enum { WARNING_LIMIT = 10 };

/* As for a run over a link: compressed chunks must not be able to fill the disk. */
#define TOTAL_SIZE_LIMIT (UINT64_C(32) << 30)

static const char damaged[] = "it is damaged; copy the capture again";
static const char unfinished[] = "it is cut off";

/* Warns if there is a problem. */
static void put_down(struct carried_files *files, const char *problem)
{
    if (problem && files->warnings.count < WARNING_LIMIT) {
        SCOPED(heap) char *path = target_quote(bytes_of_text(files->path ? files->path : "a file"));
        SCOPED(heap)
        char *text = xasprintf("the capture's copy of %s was not used: %s", path, problem);
        string_list_add_once(&files->warnings, text);
    }
    text_replace(&files->path, NULL);
    cache_entry_cleanup(&files->entry);
    files->entry = (struct cache_entry){0};
}

static struct error *start_file(struct carried_files *files, struct reader *body)
{
    TRY(files_check_count(++files->count, files->stored_size));
    put_down(files, files->path ? unfinished : NULL);
    files->role = reader_varint(body);
    files->path = reader_string(body);
    uint64_t kind = reader_varint(body);
    files->identity = identity_make(kind, reader_blob(body));
    files->size = 0;
    if (!body->failed && files->identity.kind && files->role <= CARRIED_KERNEL_SYMBOLS)
        return cache_entry_open(&files->entry);
    put_down(files, body->failed ? damaged : NULL);
    return NULL;
}

static bool is_cached(const struct carried_files *files, enum cache_role role)
{
    SCOPED(heap) char *path = cache_path(&files->identity, role);
    return path && file_exists(path);
}

/* A stranger's file must not displace one that this user already has. */
static struct error *cache_if_new(struct carried_files *files, enum cache_role role)
{
    return is_cached(files, role) ? NULL
                                  : cache_entry_commit(&files->entry, &files->identity, role);
}

/* Sets *problem if the file is not what it claims to be. */
static struct error *check_and_cache(struct carried_files *files, const char **problem)
{
    /* The list has no checksum to compare with; its identity names a boot. */
    if (files->role == CARRIED_KERNEL_SYMBOLS && files->identity.kind == IDENTITY_BOOT)
        return cache_if_new(files, CACHED_FILE);
    SCOPED(image) struct image *image = NULL;
    struct identity found = {0};
    if (succeeded(image_open(files->entry.draft.path, &image)))
        found = image_identity(image, files->identity.kind);
    if (!identity_equal(&found, &files->identity)) {
        *problem = "it is not the build that ran";
        return NULL;
    }
    /* The cached binary may be a stripped copy of this one. */
    bool is_debug_file =
        files->role == CARRIED_DEBUG_FILE ||
        (is_cached(files, CACHED_FILE) && image->contents & (HAS_DWARF | HAS_SYMBOLS));
    return cache_if_new(files, is_debug_file ? CACHED_DEBUG : CACHED_FILE);
}

static struct error *end_file(struct carried_files *files, struct reader *body)
{
    const char *problem = reader_varint(body) != files->size || body->failed ? damaged : NULL;
    if (!problem)
        TRY(check_and_cache(files, &problem));
    put_down(files, problem);
    return NULL;
}

static struct error *add_data(struct carried_files *files, struct bytes data)
{
    files->size += data.size;
    files->total_size += data.size;
    return files->total_size > TOTAL_SIZE_LIMIT
               ? error_new("the files that it carries are larger than 32 GB")
               : cache_entry_write(&files->entry, data);
}

static struct error *take_record(struct carried_files *files, struct record *record)
{
    switch (record->tag) {
    case CARRIED_START:
        return start_file(files, &record->body);
    case CARRIED_DATA:
        return files->path ? add_data(files, reader_bytes(&record->body, record->body.left)) : NULL;
    case CARRIED_END:
        return files->path ? end_file(files, &record->body) : NULL;
    default:
        /* An archive comes here only if it has lost the header by which it is known. */
        if (record->tag >= ARCHIVE_HEADER && record->tag <= ARCHIVE_END)
            return error_new("it is an archive whose start is damaged; copy it again");
        return record->tag & 1
                   ? error_new("it has a record that this version does not know; upgrade Sonde")
                   : NULL;
    }
}

struct error *carried_files_take(struct carried_files *files, const struct chunk *chunk)
{
    if (chunk->codec > CODEC_ZSTD)
        return error_new(
            "it has files in codec %u, which this version does not know; upgrade Sonde",
            chunk->codec);
    bool is_readable =
        chunk->codec == CODEC_NONE || decompress(chunk->payload, chunk->raw_size, &files->raw);
    if (chunk->sequence != files->next_sequence || !is_readable)
        put_down(files, damaged);
    files->next_sequence = chunk->sequence + 1;
    files->stored_size += chunk->payload.size;
    if (!is_readable)
        return NULL;
    struct reader payload =
        reader_of(chunk->codec == CODEC_NONE ? chunk->payload : buffer_bytes(&files->raw));
    for (struct record record; record_next(&payload, &record);)
        TRY(take_record(files, &record));
    if (payload.failed)
        put_down(files, damaged);
    return NULL;
}

void carried_files_finish(struct carried_files *files)
{
    put_down(files, files->path ? unfinished : NULL);
}

void carried_files_cleanup(struct carried_files *files)
{
    put_down(files, NULL);
    buffer_cleanup(&files->raw);
    string_list_cleanup(&files->warnings);
}
