/*
 * The quick way through a stack. Nearly every frame is plain: it lies at a fixed distance from the
 * stack or frame pointer, and keeps its return address in a slot. A run of such frames needs no
 * other register, and where it meets the thread's last stack in memory that has not changed, the
 * rest is known. It gives exactly what the full walk would, or nothing.
 */
#pragma once

#include "unwind/walk.h"

enum register_form { FORM_UNKNOWN, FORM_VALUE, FORM_SLOT };

/* All that a walk through plain frames depends on, besides memory. The pc is a return address. */
struct plain_state {
    uint64_t pc, sp;
    uint64_t fp; /* or the address of its slot */
    enum register_form fp_form;
};

struct plain_step {
    struct code_site *site;
    int32_t cfa_offset;
    int16_t return_offset, fp_offset; /* from the CFA; 0 if the frame pointer is not saved */
    bool uses_fp, is_last;
};

struct plain_frame {
    struct plain_state state;
    struct plain_step step;
};

struct plain_outcome {
    bool is_done;
    enum unwind_stop stop;
    size_t plain_frames; /* if it is not done: how many came before the one that needs more */
};

/* If it is done, it has appended at most `frame_limit` sites and renewed the memory. */
struct plain_outcome plain_walk(struct unwinder *unwinder, const struct address_space *space,
                                const struct snapshot *snapshot, struct plain_state state,
                                size_t frame_limit, struct walk_memory *memory, site_list *out);
