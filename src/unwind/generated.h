/*
 * Generated code is unwound by its frame pointers. The innermost function may have no frame, or
 * not yet, or no longer: its caller would then be skipped. These are the other rules to try there.
 */
#pragma once

#include "stream/address_space.h"
#include "unwind/frame_state.h"

/* A function that a runtime has announced. */
struct generated_code {
    uint32_t handle; /* the owner's own; 0 if nothing is known of the address */
    uint64_t start, size;
    struct bytes bytes; /* may be empty */
};

/* V8 checks that its code is still valid before it makes a frame. */
enum { GENERATED_PROLOGUE_SIZE = 24 };

enum leaf_shape { LEAF_FRAMED, LEAF_FRAMELESS, LEAF_HALF_FRAMED, LEAF_AS_CODE_SAYS };

struct leaf_guess {
    enum leaf_shape shape;
    bool is_likely; /* more so than the frame pointer, if both lead to the thread's start */
};

struct leaf_guess generated_leaf_guess(const struct snapshot *snapshot,
                                       const struct address_space *space,
                                       const struct generated_code *code);
struct rule generated_leaf_rule(const struct snapshot *snapshot, enum leaf_shape shape,
                                const struct generated_code *code, struct arena *arena);
/* What a frame of V8's interpreter holds as its array of bytecode, or 0 if this is no such frame.
 */
uint64_t interpreter_frame_array(struct frame_state *state, uint64_t frame_addr);
