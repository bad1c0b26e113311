/* zstd, for everything that Sonde stores. */
#pragma once

#include "base/buffer.h"

/* Appends one frame, which records its own size and checksum. */
void compress_append(struct buffer *out, struct bytes bytes);
/* Replaces the buffer's contents. False if the frame is damaged or would exceed the limit. */
bool decompress(struct bytes frame, size_t limit, struct buffer *out);
