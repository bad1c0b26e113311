/* The record that carries a piece of a file in which a runtime names the code that it generates. */
#pragma once

#include "stream/records.h"

/* Stored: never renumber. */
enum code_file_kind { CODE_FILE_PERF_MAP = 0, CODE_FILE_JITDUMP = 1 };

/* The monotonic clock and the CPU's own counter, read together. */
struct clock_reading {
    uint64_t monotonic_ns, ticks;
};

/* Its fields are stored in this order, each as a varint. */
struct code_piece {
    uint64_t process, parent, born_ns;
    uint64_t file, kind, offset;
    uint64_t since_ns, until_ns; /* when the bytes were written */
    uint64_t origin_ns;          /* the monotonic clock at the start of the run */
    struct clock_reading earlier, later;
};

void code_piece_encode(struct buffer *out, const struct code_piece *piece, struct bytes bytes);
struct bytes code_piece_decode(struct reader *body, struct code_piece *piece);
/* Whether the module is memory that a runtime may fill with code. */
bool module_may_be_generated(const struct module_info *module);
