#include "capture/writer.h"

#include "capture/compress.h"
#include "os/file.h"
#include "stream/chunk.h"

#include <errno.h>
#include <fcntl.h>

#define PENDING_AGE_LIMIT_NS (500 * NS_PER_MS)
enum { PENDING_SIZE_LIMIT = 1 << 20 };

struct capture_writer {
    char *path;
    int fd;
    uint64_t size;
    uint32_t sequence;
    struct buffer pending;
    bool pending_starts_epoch;
    uint64_t pending_since_ns;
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

struct error *capture_writer_flush(struct capture_writer *writer)
{
    if (!writer->pending.size)
        return NULL;
    SCOPED(buffer) struct buffer compressed = {0}, stored = {0};
    compress_append(&compressed, buffer_bytes(&writer->pending));
    chunk_write(&stored,
                &(struct chunk){.channel = CHANNEL_SAMPLES,
                                .codec = CODEC_ZSTD,
                                .flags = writer->pending_starts_epoch ? CHUNK_STARTS_EPOCH : 0,
                                .sequence = writer->sequence++,
                                .raw_size = (uint32_t)writer->pending.size,
                                .payload = buffer_bytes(&compressed)});
    writer->pending.size = 0;
    if (!fd_write_all(writer->fd, buffer_bytes(&stored)))
        return error_new("cannot write %s: %s; free some space, or choose another place with -r",
                         writer->path, strerror(errno));
    writer->size += stored.size;
    return NULL;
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
    return is_due ? capture_writer_flush(writer) : NULL;
}

uint64_t capture_writer_size(const struct capture_writer *writer)
{
    return writer->size;
}

void capture_writer_close(struct capture_writer *writer)
{
    fd_cleanup(&writer->fd);
    buffer_cleanup(&writer->pending);
    free(writer->path);
    free(writer);
}
