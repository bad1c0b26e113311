/* Reads a capture from start to end, using every chunk that is intact. */
#pragma once

#include "stream/decoder.h"

struct capture_health {
    uint64_t size, raw_size;
    uint64_t chunks;        /* intact ones */
    uint64_t damaged_bytes; /* outside any intact chunk, before the last one */
    uint64_t cut_bytes;     /* after the last intact chunk */
    uint64_t missing_chunks;
    struct decoder_totals decoded;
};

/* Whether the bytes look like a capture, even a damaged one. */
bool capture_recognize(struct bytes bytes);
MUST_USE struct error *capture_read(const char *path, const struct stream_listener *listener,
                                    void *context, struct capture_health *health);
