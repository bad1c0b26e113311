/* zstd, for everything that Sonde stores. */
#pragma once

#include "base/buffer.h"

/* Appends one frame, which records its own size and checksum. */
void compress_append(struct buffer *out, struct bytes bytes);
/* A frame too, in three times the time; deep stacks come out a tenth smaller. */
void compress_samples_thoroughly(struct buffer *out, struct bytes records);

/* Bytes that lie apart, and count as one run. */
struct piece_list {
    VECTOR(struct bytes) pieces;
    uint64_t size;
};

/* Returns its offset in the run. */
uint64_t piece_list_add(struct piece_list *list, struct bytes piece);
/* A frame too, in a quarter of the time; machine code comes out a third larger. */
void compress_pieces_quickly(struct buffer *out, const struct piece_list *list);

/* Replaces the buffer's contents. False if the frame is damaged or would exceed the limit. */
bool decompress(struct bytes frame, size_t limit, struct buffer *out);
