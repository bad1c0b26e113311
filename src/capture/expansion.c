#include "capture/expansion.h"

#include <inttypes.h>
#include <zstd.h>

enum { FILE_ALLOWANCE = 1000, SMALLEST_FILE_SIZE = 16 };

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
