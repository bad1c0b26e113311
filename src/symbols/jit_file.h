/* A perf map or a jitdump file, put together from the stream's pieces and then read. */
#pragma once

#include "stream/code_file.h"
#include "symbols/jit_code.h"

struct jit_span {
    uint64_t offset, size, since_ns, until_ns;
};

struct jit_file {
    struct code_piece last;        /* says whose it is, and how its clocks relate */
    struct buffer bytes;           /* zero where no piece came */
    VECTOR(struct jit_span) spans; /* sorted, and never overlapping */
};

/* Of bytes that come twice, the first arrival counts. False if the piece is out of bounds. */
bool jit_file_add(struct jit_file *file, const struct code_piece *piece, struct bytes bytes);
/* The entries point into the file, which must then stay as it is. */
void jit_file_read(const struct jit_file *file, struct jit_code *code, struct jit_damage *damage);
void jit_file_cleanup(struct jit_file *file);

/* An entry with the times at which the byte at this offset was written. */
struct jit_entry jit_file_entry_at(const struct jit_file *file, uint64_t offset);
