/* The stacks of a view as a tree of functions, in which the lines of one function are merged. */
#pragma once

#include "query/skeleton.h"

/* Node 0 is the root, above every stack. The others are numbered as they are first met, callers
 * first. */
struct call_tree {
    call_list calls;
    struct costs self, total;
    /* An inverted tree has none of these. */
    struct skeleton *skeleton;
    u32_vector origins;       /* by call: its node in the skeleton */
    uint32_t *call_of_origin; /* 0 if there is none */
};

#define NO_CALL UINT32_MAX

/* The view must outlive the tree. */
void call_tree_open(struct call_tree *tree, const struct view *view);
/* Both give NO_CALL if there is no such node. They search, so are for following one path. */
uint32_t call_tree_child(const struct call_tree *tree, uint32_t caller, uint64_t function);
uint32_t call_tree_find(const struct call_tree *tree, const u64_vector *functions);
void call_tree_cleanup(struct call_tree *tree);

/* The node where a tally ends, of the tree's view or of a narrower one on the same ground. */
static inline uint32_t call_tree_at(const struct call_tree *tree, const struct tally *tally)
{
    return tree->call_of_origin[tree->skeleton->call_of_stack[tally->stack]];
}

/* Each call that has a cost, as it is met on the way up from each stack's end in turn. */
u32_vector call_tree_upward(const struct call_tree *tree);

/* Each function on any stack, in that order. Recursion does not count a sample twice. */
struct function_costs {
    u32_vector functions;
    struct costs self, total;
};

struct function_costs function_costs_of(const struct call_tree *tree, const u32_vector *upward);
void function_costs_cleanup(struct function_costs *costs);
/* Whether the same function calls the same further up, so that its total is counted already. */
bool call_tree_repeats(const struct call_tree *tree, uint32_t call);
