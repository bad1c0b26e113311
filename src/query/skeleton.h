/* All of a profile's stacks as one tree of functions, from which each view's call tree is cut. */
#pragma once

#include "query/view.h"

struct call {
    uint32_t caller, function;
};

typedef VECTOR(struct call) call_list;

struct call_links {
    uint32_t child, sibling; /* the first and the next; 0 for none */
};

/* What the callers of a call, at any distance, have in common with it. */
enum recursion { NOT_RECURSIVE, REENTERS_FUNCTION, REPEATS_CALL /* from the same function, too */ };

/* Node 0 is the root, and a node comes after its caller. */
struct skeleton {
    call_list calls;
    uint32_t *call_of_stack;
    size_t function_count;
    struct call_links *links; /* until the recursions are known */
    uint8_t *recursions;
};

/* It belongs to the view's ground. */
struct skeleton *skeleton_of(const struct view *view);
/* By call, an enum recursion. */
const uint8_t *skeleton_recursions(struct skeleton *skeleton);
