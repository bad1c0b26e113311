/* The stacks of a view as a tree of functions, in which the lines of one function are merged. */
#pragma once

#include "query/skeleton.h"

/*
 * Node 0 is the root, above every stack, and a node comes after its caller. Among equal costs, the
 * call that the view's tallies meet first wins: see call_tree_rank.
 */
struct call_tree {
    call_list calls;
    struct costs self, total;
    /* An inverted tree has none of the rest. */
    struct skeleton *skeleton;
    size_t met_count;       /* of the calls that the view has */
    uint64_t *upward_ranks; /* made on demand */
    /* If it is numbered: */
    u32_vector origins;       /* by call: its node in the skeleton */
    uint32_t *call_of_origin; /* 0 if there is none */
    /* If it is in place: by call, the complement of its tallies' least rank; 0 for none. */
    uint32_t *earliness;
};

#define NO_CALL UINT32_MAX
#define NO_RANK UINT64_MAX

/* Each takes much memory in a large tree. */
enum tree_costs { WITH_SELF = 1, WITH_TOTAL = 2, WITH_BOTH = WITH_SELF | WITH_TOTAL };

/* The view must outlive the tree. This one has just the view's calls, numbered by rank. */
void call_tree_open(struct call_tree *tree, const struct view *view);
/* This one has all the skeleton's nodes, which is quicker if the view meets many of them. */
void call_tree_open_in_place(struct call_tree *tree, const struct view *view);
/* The quicker of the two, for a reader that heeds call_tree_has and call_tree_rank. */
void call_tree_open_either(struct call_tree *tree, const struct view *view, enum tree_costs costs);
/* Both give NO_CALL if there is no such node. They search, so are for following one path. */
uint32_t call_tree_child(const struct call_tree *tree, uint32_t caller, uint64_t function);
uint32_t call_tree_find(const struct call_tree *tree, const u64_vector *functions);
/* By rank. */
void call_tree_sort(const struct call_tree *tree, u32_vector *calls);
/*
 * By call: the least rank of the stacks that pass through it, or NO_RANK if none has a cost.
 * It belongs to the tree.
 */
const uint64_t *call_tree_upward_ranks(struct call_tree *tree);
void call_tree_cleanup(struct call_tree *tree);

static inline bool call_tree_has(const struct call_tree *tree, uint32_t call)
{
    return !tree->earliness || tree->earliness[call];
}

/* Rises in the order in which the tallies meet the calls, callers first. Its low half is the call.
 */
static inline uint64_t call_tree_rank(const struct call_tree *tree, uint32_t call)
{
    return tree->earliness ? (uint64_t)~tree->earliness[call] << 32 | call : call;
}

/* The call's node in the skeleton. */
static inline uint32_t call_tree_origin(const struct call_tree *tree, uint32_t call)
{
    return tree->earliness ? call : tree->origins.items[call];
}

/* The node where a tally ends, of the tree's view or of a narrower one on the same ground. */
static inline uint32_t call_tree_at(const struct call_tree *tree, const struct tally *tally)
{
    uint32_t origin = tree->skeleton->call_of_stack[tally->stack];
    return tree->earliness ? origin : tree->call_of_origin[origin];
}
