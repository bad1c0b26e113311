/*
 * The quick way through a stack. Nearly every frame is plain: it lies at a fixed distance from the
 * stack or frame pointer, and keeps its return address in a slot. A run of such frames needs no
 * other register, and where it meets the thread's last stack in memory that has not changed, the
 * rest is known. It gives exactly what the full walk would, or nothing.
 */
#pragma once

#include "unwind/walk.h"

enum register_form { FORM_UNKNOWN, FORM_VALUE, FORM_SLOT };

/* The first five are all that a walk from here depends on, besides memory. */
struct plain_frame {
    uint64_t pc, sp;
    uint64_t fp;     /* or the address of its slot */
    uint8_t fp_form; /* an enum register_form */
    bool follows_call;
    uint32_t shape;
    struct code_site *site;
};

struct plain_outcome {
    bool is_done;
    enum unwind_stop stop;
    size_t plain_frames; /* if it is not done: how many came before the one that needs more */
};

/* If it is done, it has appended at most `frame_limit` sites and renewed the memory. */
struct plain_outcome plain_walk(struct unwinder *unwinder, const struct address_space *space,
                                const struct snapshot *snapshot, const struct plain_frame *first,
                                size_t frame_limit, struct walk_memory *memory, site_list *out);
