/* The stacks of a view as a tree of functions, in which the lines of one function are merged. */
#pragma once

#include "query/view.h"

struct call {
    uint32_t caller, function;
};

/* Node 0 is the root, above every stack, and a node comes after its caller. */
struct call_tree {
    VECTOR(struct call) calls;
    struct costs self, total;
    struct map children;
    uint32_t *call_of_stack; /* plus one */
};

#define NO_CALL UINT32_MAX

void call_tree_open(struct call_tree *tree, const struct view *view);
/* The same stacks, read from their innermost function. Only `total` is filled. */
void call_tree_invert(struct call_tree *inverted, struct call_tree *tree);
/* Both give NO_CALL if there is no such node. */
uint32_t call_tree_child(const struct call_tree *tree, uint32_t caller, uint64_t function);
uint32_t call_tree_find(const struct call_tree *tree, const u64_vector *functions);
void call_tree_cleanup(struct call_tree *tree);

/* The node where a tally of the view ends. Not for an inverted tree. */
static inline uint32_t call_tree_at(const struct call_tree *tree, const struct tally *tally)
{
    return tally->stack ? tree->call_of_stack[tally->stack] - 1 : 0;
}
