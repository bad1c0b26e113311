/* The registers of the frame being unwound, and the copied stack that they are restored from. */
#pragma once

#include "stream/records.h"
#include "unwind/rule.h"

enum read_outcome { READ_OK, READ_UNKNOWN_REGISTER, READ_OUTSIDE_SNAPSHOT, READ_BAD_EXPRESSION };

/* Most saved registers are never needed, so one is read from its slot only on demand. */
struct frame_registers {
    uint64_t known, saved; /* masks; for a saved register `values` has its slot's address */
    uint64_t values[UNWIND_REGISTER_COUNT];
};

struct frame_state {
    const struct snapshot *snapshot;
    size_t cursor; /* into the snapshot's words: reads move up the stack */
    uint64_t pc;
    struct frame_registers registers;
};

/* A word that the filter dropped reads as zero, which is the address of nothing. */
enum read_outcome frame_read_word(struct frame_state *state, uint64_t address, uint64_t *out);
enum read_outcome frame_read_register(struct frame_state *state, uint64_t number, uint64_t *out);
/* DWARF 5, section 2.5, as far as call frame information may use it. */
enum read_outcome frame_evaluate(struct frame_state *state, const struct expression *expression,
                                 uint64_t cfa, uint64_t *out);
