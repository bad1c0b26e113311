/* A call tree's costs by function, wherever in the tree. Recursion does not count a sample twice.
 */
#pragma once

#include "query/calls.h"

/* In the order in which they are met on the way up from each stack's end in turn. */
struct call_sums {
    call_list calls; /* here a caller is a function, too */
    struct costs self, total;
};

/* Each function on any stack. The callers are 0. */
struct call_sums call_sums_by_function(struct call_tree *tree);
/* Each call from or to a function that is wanted. */
struct call_sums call_sums_by_pair(struct call_tree *tree, const bool *is_wanted);
void call_sums_cleanup(struct call_sums *sums);
