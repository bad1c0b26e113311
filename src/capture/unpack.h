/* Other programs' compressed files. Each fills an empty buffer, and is false for damage or excess.
 */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

bool unpack_xz(struct bytes packed, struct buffer *out);
bool unpack_gzip(struct bytes packed, struct buffer *out);
bool unpack_zstd(struct bytes packed, struct buffer *out);

struct compression {
    const char *name; /* of its program too */
    const char *magic;
    bool (*unpack)(struct bytes packed, struct buffer *out);
};

/* NULL if the bytes are not compressed. */
const struct compression *compression_of(struct bytes bytes);
MUST_USE struct error *unpack_or_explain(const struct compression *compression, struct bytes packed,
                                         struct buffer *out);
