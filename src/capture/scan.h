/* Finds the intact chunks of a file, within the limits on what it may cost to read them. */
#pragma once

#include "os/file.h"
#include "stream/chunk.h"

struct chunk_scan {
    struct bytes file;
    const struct file_view *source; /* that holds the file, or NULL */
    size_t offset;
    uint64_t checked_size; /* under every checksum that was tried */
    uint64_t excess;       /* by which chunks expand further than their sizes allow */
};

/* False at the end of the file, or past a limit, which chunk_scan_check then names. */
bool chunk_scan_next(struct chunk_scan *scan, struct chunk *chunk);
MUST_USE struct error *chunk_scan_check(const struct chunk_scan *scan);

typedef VECTOR(struct chunk) chunk_list;

/* All at once, so that a file past the limits is refused before any of it is unpacked. */
MUST_USE struct error *chunks_scan(struct bytes file, const struct file_view *source,
                                   chunk_list *out);

/* A chunk that was found, with its header. */
static inline struct bytes chunk_stored_bytes(const struct chunk *chunk)
{
    return (struct bytes){chunk->payload.data - CHUNK_HEADER_SIZE,
                          chunk->payload.size + CHUNK_HEADER_SIZE};
}
