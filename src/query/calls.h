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
};

void call_tree_open(struct call_tree *tree, const struct view *view);
/* The same stacks, read from their innermost function. Only `total` is filled. */
void call_tree_invert(struct call_tree *inverted, struct call_tree *tree);
/* Whether any stack ends at this node. */
bool call_tree_ends_at(struct call_tree *tree, uint32_t call);
void call_tree_cleanup(struct call_tree *tree);
