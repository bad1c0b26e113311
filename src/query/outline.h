/*
 * A tree that is opened a node at a time: groups by some keys, and under them the calls. A node is
 * named by its path of ids, which hold for as long as the profile does.
 */
#pragma once

#include "query/calls.h"

enum call_direction {
    CALLS_NONE,
    CALLS_UP,      /* from the innermost function to its callers; the last key is the function */
    CALLS_DOWN,    /* from the outermost function; there are no keys */
    CALLS_THROUGH, /* the path is one function, anywhere in a stack; there are no keys */
};

struct outline {
    const struct view *view;
    struct call_tree *tree; /* the view's */
    key_list keys;
    enum call_direction direction;
    u64_vector path;
};

struct outline_row {
    uint64_t id;
    enum group_key key;
    const struct tally *tally; /* one of a group's; NULL for a call, whose id is its function */
    bool has_children;
};

struct outline_rows {
    VECTOR(struct outline_row) rows; /* the heaviest first */
    struct costs self, total;
    /* Only for stacks, and whatever the limit. */
    size_t count;
    struct costs sum;
};

struct outline_rows outline_children(const struct outline *outline);
/* For a path that goes through one function. A sample counts once for each. */
struct outline_rows outline_neighbours(const struct outline *outline, bool wants_callers);
/* Every function on any stack. */
struct outline_rows outline_functions(const struct outline *outline);
/*
 * The `limit` heaviest of the node's stacks that have any of the weight. Each id is the node of the
 * call tree where one ends.
 */
struct outline_rows outline_stacks(const struct outline *outline, size_t limit);
/* The same for the stacks that ended the node's waits. Each id is a stack of the profile. */
struct outline_rows outline_wakers(const struct outline *outline, size_t limit);
void outline_rows_cleanup(struct outline_rows *rows);
