/* The layouts are those of PKWARE's APPNOTE.TXT, section 4.3. An APK needs no Zip64. */
#include "collector/zip_probe.h"

#include "base/reader.h"

#include <unistd.h>

enum { LOCAL_MAGIC = 0x04034b50, CENTRAL_MAGIC = 0x02014b50, END_MAGIC = 0x06054b50 };
enum { LOCAL_SIZE = 30, END_SIZE = 22, METHOD_STORED = 0 };
/* It holds any one record, with its name, extra field and comment. */
enum { WINDOW_SIZE = 256 << 10 };

struct listing {
    uint16_t method;
    uint32_t size, header_offset;
    struct bytes name;
};

static struct reader read_at(int fd, uint64_t offset, size_t size, struct buffer *storage)
{
    ssize_t got = pread(fd, buffer_room(storage, size), size, (off_t)offset);
    return reader_of((struct bytes){storage->data, got > 0 ? (size_t)got : 0});
}

bool zip_is_archive(int fd)
{
    SCOPED(buffer) struct buffer storage = {0};
    struct reader start = read_at(fd, 0, sizeof(uint32_t), &storage);
    return reader_u32(&start) == LOCAL_MAGIC;
}

/* Where the central directory starts. The last record says so, before a comment of any bytes. */
static uint64_t find_directory(int fd, uint64_t archive_size, struct buffer *storage)
{
    size_t size = (size_t)MIN(archive_size, END_SIZE + UINT16_MAX);
    struct reader tail = read_at(fd, archive_size - size, size, storage);
    for (size_t back = END_SIZE; back <= tail.left; back++) {
        struct reader end = reader_of((struct bytes){tail.next + tail.left - back, back});
        uint32_t magic = reader_u32(&end);
        reader_bytes(&end, 12); /* disks, counts, the directory's size */
        uint32_t offset = reader_u32(&end);
        if (magic == END_MAGIC && reader_u16(&end) == back - END_SIZE)
            return offset;
    }
    return archive_size;
}

static bool read_listing(struct reader *directory, struct listing *listing)
{
    uint32_t magic = reader_u32(directory);
    reader_bytes(directory, 6); /* versions, flags */
    listing->method = reader_u16(directory);
    reader_bytes(directory, 12); /* time, CRC, compressed size */
    listing->size = reader_u32(directory);
    uint16_t name_size = reader_u16(directory), extra_size = reader_u16(directory);
    uint16_t comment_size = reader_u16(directory);
    reader_bytes(directory, 8); /* disk, attributes */
    listing->header_offset = reader_u32(directory);
    listing->name = reader_bytes(directory, name_size);
    reader_bytes(directory, (uint64_t)extra_size + comment_size);
    return magic == CENTRAL_MAGIC && !directory->failed;
}

/* The padding that aligns the data is only in the local header. */
static bool holds_offset(int fd, const struct listing *listing, uint64_t file_offset,
                         struct zip_member *member)
{
    uint64_t distance = file_offset - listing->header_offset;
    if (listing->method != METHOD_STORED || distance > (uint64_t)listing->size + WINDOW_SIZE)
        return false;
    SCOPED(buffer) struct buffer storage = {0};
    struct reader header = read_at(fd, listing->header_offset, LOCAL_SIZE, &storage);
    uint32_t magic = reader_u32(&header);
    reader_bytes(&header, 22); /* what the listing has too */
    member->start = (uint64_t)listing->header_offset + LOCAL_SIZE + reader_u16(&header);
    member->start += reader_u16(&header);
    member->size = listing->size;
    return magic == LOCAL_MAGIC && !header.failed && file_offset - member->start < member->size;
}

bool zip_find_member(int fd, uint64_t archive_size, uint64_t file_offset, struct zip_member *out)
{
    SCOPED(buffer) struct buffer storage = {0};
    uint64_t next = find_directory(fd, archive_size, &storage);
    for (uint64_t window_start = UINT64_MAX; next != window_start;) {
        struct reader window = read_at(fd, window_start = next, WINDOW_SIZE, &storage);
        size_t size = window.left;
        for (struct listing listing; read_listing(&window, &listing);) {
            next = window_start + size - window.left;
            if (holds_offset(fd, &listing, file_offset, out)) {
                out->name = xstrndup((const char *)listing.name.data, listing.name.size);
                return out->start + out->size <= archive_size;
            }
        }
    }
    return false;
}
