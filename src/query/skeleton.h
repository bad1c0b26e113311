/* All of a profile's stacks as one tree of functions, from which each view's call tree is cut. */
#pragma once

#include "query/view.h"

struct call {
    uint32_t caller, function;
};

typedef VECTOR(struct call) call_list;

/* Node 0 is the root, and a node comes after its caller. */
struct skeleton {
    call_list calls;
    uint32_t *call_of_stack;
    size_t function_count;
    bool *reentries;
};

/* It belongs to the view's ground. */
struct skeleton *skeleton_of(const struct view *view);
/* By call: whether one of its callers, at any distance, is the same function. */
const bool *skeleton_reentries(struct skeleton *skeleton);
