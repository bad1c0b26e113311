#include "capture/expansion.h"

#include "stream/chunk.h"

#include <inttypes.h>
#include <zstd.h>

enum { CHUNK_ALLOWANCE = 256 << 20, SIZES_OFFSET = 12, OVERLAP_LIMIT = 8 };
enum { FILE_ALLOWANCE = 1000, SMALLEST_FILE_SIZE = 16 };

/* Every marker counts, since a reader tries each one after damage. */
struct error *chunks_check_expansion(struct bytes file, const struct file_view *source)
{
    uint64_t excess = 0, covered = 0;
    for (size_t at = chunk_find(file, 0), next; at < file.size; at = next) {
        next = chunk_find(file, at + 1);
        struct reader header = reader_at(file, at + SIZES_OFFSET);
        uint64_t stored_size = reader_u32(&header), raw_size = reader_u32(&header);
        if (source)
            file_view_pass(source, (struct bytes){file.data + at, next - at});
        if (stored_size > MIN(header.left, CHUNK_MAX_SIZE) || raw_size > CHUNK_MAX_SIZE)
            continue;
        covered += stored_size;
        excess += raw_size - MIN(raw_size, expansion_limit(0, stored_size));
    }
    if (excess > CHUNK_ALLOWANCE)
        return error_new("its %zu bytes would expand to over %" PRIu64 " MiB, past the limit of %d "
                         "MiB and %d times its size; no recording does, so copy or record it again",
                         file.size, excess >> 20, CHUNK_ALLOWANCE >> 20, EXPANSION_RATIO);
    if (covered > CHUNK_ALLOWANCE + OVERLAP_LIMIT * (uint64_t)file.size)
        return error_new("its chunks overlap, past the limit of %d times its size; no recording's "
                         "do, so copy or record it again",
                         OVERLAP_LIMIT);
    return NULL;
}

struct error *files_check_count(uint64_t count, uint64_t container_size)
{
    uint64_t limit = FILE_ALLOWANCE + container_size / SMALLEST_FILE_SIZE;
    if (count <= limit)
        return NULL;
    return error_new("it holds more than %" PRIu64 " files, the limit for its size; Sonde writes "
                     "no such file, so copy or make it again",
                     limit);
}

uint64_t frame_claimed_size(struct bytes frame)
{
    unsigned long long size = ZSTD_getFrameContentSize(frame.data, frame.size);
    return size == ZSTD_CONTENTSIZE_UNKNOWN || size == ZSTD_CONTENTSIZE_ERROR ? 0 : size;
}
