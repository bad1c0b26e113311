/* The part of a call tree that a flame graph of some width can show. */
#pragma once

#include "query/calls.h"

struct flame_node {
    uint32_t call, depth;
};

typedef VECTOR(struct flame_node) flame_nodes;

/*
 * The root and those of its descendants that have at least 1/`resolution` of its weight. Each comes
 * before its callees, which are in alphabetical order.
 */
flame_nodes flame_below(struct call_tree *tree, const struct view *view, uint32_t root,
                        size_t resolution);
/* The weight of the stacks that hold a function whose name has the text, in any letter case. */
uint64_t flame_search(struct call_tree *tree, const struct view *view, const char *text);

/* A node of a tree of any origin. Node 0 is the root, and a node comes after its caller. */
struct flame_call {
    uint32_t caller, function;
    const char *name;
    uint64_t weight;
};

typedef VECTOR(struct flame_call) flame_calls;

/* The same two questions, of such a tree. */
flame_nodes flame_calls_below(const flame_calls *calls, uint32_t root, size_t resolution);
uint64_t flame_calls_search(const flame_calls *calls, const char *text);
