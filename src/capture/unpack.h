/* Other programs' compressed files. Each appends at most 1 GiB, and is false for damage or more. */
#pragma once

#include "base/buffer.h"

bool unpack_xz(struct bytes packed, struct buffer *out);
bool unpack_gzip(struct bytes packed, struct buffer *out);
bool unpack_zstd(struct bytes packed, struct buffer *out);
