#include "capture/writer.h"

#include "capture/compress.h"
#include "os/file.h"
#include "stream/decoder.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#define PENDING_AGE_LIMIT_NS (500 * NS_PER_MS)
enum { PENDING_SIZE_LIMIT = 2 << 20, COPY_PIECE_SIZE = 256 << 10 };

struct capture_writer {
    char *path;
    int fd;
    uint64_t size;
    uint32_t sequence;
    struct buffer pending;
    bool pending_starts_epoch;
    uint64_t pending_since_ns;
    uint64_t raw_total, stored_total;
    size_t kept_epochs; /* 0 for all */
    u64_vector epoch_offsets;
};

struct error *capture_writer_open(const char *path, struct capture_writer **out)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
    if (fd < 0)
        return error_errno("cannot create %s", path);
    fd_lock(fd, true);
    *out = xcalloc(1, sizeof **out);
    (*out)->path = xstrdup(path);
    (*out)->fd = fd;
    return NULL;
}

void capture_writer_keep_epochs(struct capture_writer *writer, size_t count)
{
    writer->kept_epochs = count;
}

/* By a rename, so that a crash at any moment leaves a capture that opens. */
static struct error *keep_last_epochs(struct capture_writer *writer, size_t count)
{
    if (!writer->kept_epochs || writer->epoch_offsets.count <= count)
        return NULL;
    size_t dropped = writer->epoch_offsets.count - count;
    uint64_t start = writer->epoch_offsets.items[dropped];
    SCOPED(heap) char *directory = path_directory(writer->path);
    SCOPED(draft) struct draft draft = {0};
    SCOPED(fd) int old = file_open_regular(writer->path);
    SCOPED(buffer) struct buffer piece = {0};
    if (old < 0 || lseek(old, (off_t)start, SEEK_SET) < 0)
        return error_errno("cannot read %s", writer->path);
    TRY(draft_open(&draft, directory));
    for (ssize_t size; (size = fd_read_some(old, &piece, COPY_PIECE_SIZE)); piece.size = 0) {
        if (size < 0)
            return error_errno("cannot read %s", writer->path);
        TRY(draft_write(&draft, buffer_bytes(&piece)));
    }
    SCOPED(fd) int fd = fcntl(draft.fd, F_DUPFD_CLOEXEC, 0);
    if (fd < 0)
        return error_errno("cannot write %s", writer->path);
    fd_lock(fd, true);
    TRY(draft_commit(&draft, writer->path));
    fd_cleanup(&writer->fd);
    writer->fd = fd_take(&fd);
    writer->size -= start;
    vector_splice(&writer->epoch_offsets, 0, dropped, 0);
    FOR_EACH (offset, &writer->epoch_offsets)
        *offset -= start;
    return NULL;
}

static struct error *flush_with(struct capture_writer *writer,
                                void compress(struct buffer *, struct bytes))
{
    if (!writer->pending.size)
        return NULL;
    SCOPED(buffer) struct buffer compressed = {0}, stored = {0};
    compress(&compressed, buffer_bytes(&writer->pending));
    uint8_t flags = writer->pending_starts_epoch                         ? CHUNK_STARTS_EPOCH
                    : records_lack_facts(buffer_bytes(&writer->pending)) ? CHUNK_LACKS_FACTS
                                                                         : 0;
    chunk_write(&stored, &(struct chunk){.channel = CHANNEL_SAMPLES,
                                         .codec = CODEC_ZSTD,
                                         .flags = flags,
                                         .sequence = writer->sequence++,
                                         .raw_size = (uint32_t)writer->pending.size,
                                         .payload = buffer_bytes(&compressed)});
    writer->raw_total += writer->pending.size;
    writer->stored_total += stored.size;
    writer->pending.size = 0;
    if (!fd_write_all(writer->fd, buffer_bytes(&stored)))
        return error_new("cannot write %s: %s; free some space, or choose another place with -r",
                         writer->path, strerror(errno));
    if (writer->kept_epochs && writer->pending_starts_epoch)
        vector_push(&writer->epoch_offsets, writer->size);
    writer->size += stored.size;
    /* The epoch under way does not count, nor one that may turn out to be the end's. */
    size_t needed = writer->kept_epochs + 2;
    return writer->epoch_offsets.count >= 2 * needed ? keep_last_epochs(writer, needed) : NULL;
}

struct error *capture_writer_flush(struct capture_writer *writer)
{
    return flush_with(writer, compress_append);
}

struct error *capture_writer_finish(struct capture_writer *writer, bool has_end)
{
    TRY(capture_writer_flush(writer));
    return keep_last_epochs(writer, writer->kept_epochs + 1 + has_end);
}

struct error *capture_writer_add(struct capture_writer *writer, struct bytes records,
                                 bool starts_epoch)
{
    if (starts_epoch || writer->pending.size + records.size > PENDING_SIZE_LIMIT)
        TRY(capture_writer_flush(writer));
    if (!writer->pending.size) {
        writer->pending_starts_epoch = starts_epoch;
        writer->pending_since_ns = monotonic_ns();
    }
    buffer_append(&writer->pending, records);
    /* The first chunk goes out at once: it says what the capture is. */
    return writer->sequence ? NULL : capture_writer_flush(writer);
}

struct error *capture_writer_tick(struct capture_writer *writer)
{
    bool is_due = monotonic_ns() - writer->pending_since_ns >= PENDING_AGE_LIMIT_NS;
    /* What is due by its age came slowly, and nobody waits for it: there is time to do it well. */
    return is_due ? flush_with(writer, compress_samples_thoroughly) : NULL;
}

uint64_t capture_writer_size(const struct capture_writer *writer)
{
    return writer->size;
}

uint64_t capture_writer_expected_size(const struct capture_writer *writer)
{
    double ratio = writer->raw_total ? (double)writer->stored_total / (double)writer->raw_total : 1;
    return writer->size + (uint64_t)((double)writer->pending.size * ratio);
}

void capture_writer_close(struct capture_writer *writer)
{
    vector_free(&writer->epoch_offsets);
    fd_cleanup(&writer->fd);
    buffer_cleanup(&writer->pending);
    free(writer->path);
    free(writer);
}
