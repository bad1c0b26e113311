#include "collector/record_file.h"

#include "base/io.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <unistd.h>

/* The last epoch restates the command line, of up to 4 KB, and the notices. */
enum { END_RESERVE = 16 << 10, COPY_PIECE_SIZE = 64 << 10 };

static struct error *take_standard_output(struct record_file *file)
{
    if (isatty(STDOUT_FILENO))
        return error_usage("a capture is not text; redirect standard output, or name a file");
    file->fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    if (file->fd < 0 || dup2(STDERR_FILENO, STDOUT_FILENO) < 0)
        return error_errno("cannot use standard output");
    return NULL;
}

struct error *record_file_create(struct record_file *file, const char *path, uint64_t limit,
                                 size_t kept_epochs)
{
    *file = (struct record_file){
        .fd = -1, .limit = limit ? limit : UINT64_MAX, .kept_epochs = kept_epochs};
    if (text_equal(path, "-"))
        return take_standard_output(file);
    /* Private: it may hold kernel addresses, and binaries that only this user can read. */
    file->fd = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (file->fd < 0 && errno == EEXIST)
        return error_new("%s exists already; remove it, or choose another name with -o", path);
    if (file->fd < 0)
        return error_new("cannot create %s: %s; choose another place with -o", path,
                         strerror(errno));
    file->path = path;
    return NULL;
}

static uint64_t less(uint64_t amount, uint64_t part)
{
    return amount - MIN(amount, part);
}

uint64_t record_file_allowance(const struct record_file *file)
{
    return less(file->limit, file->size + file->promised + END_RESERVE);
}

uint64_t record_file_room(const struct record_file *file)
{
    uint64_t room = record_file_allowance(file);
    struct statvfs disk;
    struct rlimit largest;
    if (!file->path)
        return room;
    /* ramfs, and a tmpfs without a size, report no blocks at all. */
    if (fstatvfs(file->fd, &disk) == 0 && disk.f_blocks)
        room = MIN(room, less((uint64_t)disk.f_bavail * disk.f_frsize, END_RESERVE));
    if (getrlimit(RLIMIT_FSIZE, &largest) == 0 && largest.rlim_cur != RLIM_INFINITY)
        room = MIN(room, less(largest.rlim_cur, file->size + END_RESERVE));
    return room;
}

static void note_failure(struct record_file *file)
{
    if (!file->failure)
        file->failure = error_errno("cannot write %s", file->path ? file->path : "the capture");
}

static void write_chunk(struct record_file *file, struct chunk chunk)
{
    if (file->failure)
        return;
    SCOPED(buffer) struct buffer stored = {0};
    chunk.sequence = file->sequences[chunk.channel]++;
    chunk_write(&stored, &chunk);
    if (fd_write_all(file->fd, buffer_bytes(&stored))) {
        file->size += stored.size;
        return;
    }
    note_failure(file);
    /* Half a chunk is of no use. Should it have to stay, a reader leaves it out. */
    if (file->path && ftruncate(file->fd, (off_t)file->size) != 0)
        note_failure(file);
}

static bool copy_from(const struct record_file *file, uint64_t offset, int to)
{
    SCOPED(heap) uint8_t *piece = xmalloc(COPY_PIECE_SIZE);
    while (offset < file->size) {
        ssize_t size = pread(file->fd, piece, COPY_PIECE_SIZE, (off_t)offset);
        if (size <= 0 || !fd_write_all(to, (struct bytes){piece, (size_t)size}))
            return false;
        offset += (uint64_t)size;
    }
    return true;
}

/* By a rename, so that a crash at any moment leaves a capture that opens. */
static void keep_last_epochs(struct record_file *file, size_t count)
{
    if (file->failure || file->epoch_offsets.count <= count)
        return;
    size_t dropped = file->epoch_offsets.count - count;
    uint64_t start = file->epoch_offsets.items[dropped];
    SCOPED(heap) char *draft = xasprintf("%s.XXXXXX", file->path);
    SCOPED(fd) int fd = mkostemp(draft, O_CLOEXEC);
    if (fd < 0 || !copy_from(file, start, fd) || rename(draft, file->path) != 0) {
        note_failure(file);
        if (fd >= 0)
            unlink(draft);
        return;
    }
    fd_cleanup(&file->fd);
    file->fd = fd_take(&fd);
    file->size -= start;
    vector_splice(&file->epoch_offsets, 0, dropped, 0);
    FOR_EACH (offset, &file->epoch_offsets)
        *offset -= start;
}

void record_file_add_samples(void *context, struct bytes records, bool starts_epoch)
{
    struct record_file *file = context;
    uint64_t allowance = file->is_ending ? less(file->limit, file->size + file->promised)
                                         : record_file_allowance(file);
    file->skips_epoch =
        (file->skips_epoch && !starts_epoch) || CHUNK_HEADER_SIZE + records.size > allowance;
    file->has_dropped |= file->skips_epoch;
    if (file->skips_epoch)
        return;
    if (file->kept_epochs && starts_epoch)
        vector_push(&file->epoch_offsets, file->size);
    write_chunk(file, (struct chunk){.channel = CHANNEL_SAMPLES,
                                     .flags = starts_epoch ? CHUNK_STARTS_EPOCH : 0,
                                     .payload = records});
    /* The epoch under way does not count, nor one that may turn out to be the end's. */
    size_t needed = file->kept_epochs + 2;
    if (file->epoch_offsets.count >= 2 * needed)
        keep_last_epochs(file, needed);
}

void record_file_add_carried(struct record_file *file, uint64_t tag, struct bytes body)
{
    SCOPED(buffer) struct buffer record = {0};
    record_write(&record, tag, body);
    file->promised = less(file->promised, CHUNK_HEADER_SIZE + record.size);
    write_chunk(file, (struct chunk){.channel = CHANNEL_FILES, .payload = buffer_bytes(&record)});
}

void record_file_end_samples(struct record_file *file)
{
    keep_last_epochs(file, file->kept_epochs + 2);
    file->kept_epochs = file->epoch_offsets.count = 0;
}

struct error *record_file_finish(struct record_file *file)
{
    /* A device is often switched off next, and NFS reports a full disk only now. */
    if (file->path && fsync(file->fd) != 0 && errno != EINVAL)
        note_failure(file);
    return TAKE(file->failure);
}

void record_file_discard(struct record_file *file)
{
    if (file->path)
        unlink(file->path);
}

void record_file_cleanup(struct record_file *file)
{
    fd_cleanup(&file->fd);
    vector_free(&file->epoch_offsets);
    error_free(file->failure);
}
