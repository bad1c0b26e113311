#include "capture/scan.h"

#include "capture/expansion.h"

enum { ALLOWANCE = 256 << 20, OVERLAP_LIMIT = 8 };

/* After damage every marker is tried, and each may claim megabytes for its checksum. */
static bool overlaps_too_much(const struct chunk_scan *scan)
{
    return scan->checked_size > ALLOWANCE + OVERLAP_LIMIT * (uint64_t)scan->file.size;
}

bool chunk_scan_next(struct chunk_scan *scan, struct chunk *chunk)
{
    while (scan->offset < scan->file.size && !overlaps_too_much(scan)) {
        struct bytes rest = {scan->file.data + scan->offset, scan->file.size - scan->offset};
        *chunk = (struct chunk){0};
        bool is_whole = chunk_read(rest, chunk) == CHUNK_WHOLE;
        rest.size = is_whole ? chunk_stored_bytes(chunk).size : chunk_find(rest, 1);
        scan->offset += rest.size;
        scan->checked_size += chunk->payload.size;
        if (scan->source)
            file_view_pass(scan->source, rest);
        if (is_whole) {
            scan->excess +=
                chunk->raw_size - MIN(chunk->raw_size, expansion_limit(0, chunk->payload.size));
            return scan->excess <= ALLOWANCE;
        }
    }
    return false;
}

struct error *chunk_scan_check(const struct chunk_scan *scan)
{
    if (scan->excess > ALLOWANCE)
        return error_new("its %zu bytes would expand past the limit of %d MiB and %d times its "
                         "size; no recording does, so copy or record it again",
                         scan->file.size, ALLOWANCE >> 20, EXPANSION_RATIO);
    if (overlaps_too_much(scan))
        return error_new("its chunks overlap, past the limit of %d times its size; no recording's "
                         "do, so copy or record it again",
                         OVERLAP_LIMIT);
    return NULL;
}

struct error *chunks_scan(struct bytes file, const struct file_view *source, chunk_list *out)
{
    struct chunk_scan scan = {file, .source = source};
    for (struct chunk chunk; chunk_scan_next(&scan, &chunk);)
        vector_push(out, chunk);
    return chunk_scan_check(&scan);
}
