/* The stacks of a call tree, read from their innermost function. */
#pragma once

#include "query/calls.h"

/*
 * The whole has a node for nearly every frame of every stack, so ask for no more than is needed.
 * A zeroed one asks for all.
 */
struct inversion {
    size_t heaviest;        /* at least that many of the heaviest nodes that the view shows */
    const u64_vector *path; /* only the nodes on this path of functions, as far as it leads, */
    size_t resolution; /* and below its end those with at least this part of the end's weight */
    /* What comes out: how many nodes that the view shows were left out. */
    size_t omitted;
    bool omits_more; /* counting them all would have been slow */
};

/* Only `self` is read, and only `total` is filled. `inversion` may be NULL. */
void call_tree_invert(struct call_tree *inverted, const struct call_tree *tree,
                      const struct view *view, struct inversion *inversion);
