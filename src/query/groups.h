/* A view's tallies, grouped by some keys. Groups are numbered as they are first met. */
#pragma once

#include "query/view.h"

struct group {
    const struct tally *tally; /* one of its own */
    bool mixes_modules, mixes_functions;
};

struct grouping {
    VECTOR(struct group) groups;
    struct costs costs;
    u32_vector group_of_tally; /* only from grouping_of_all */
};

struct grouping grouping_of(const struct view *view, const enum group_key *keys, size_t key_count);
/* Also the groups that the view would not show. */
struct grouping grouping_of_all(const struct view *view, const enum group_key *keys,
                                size_t key_count);
void grouping_cleanup(struct grouping *grouping);
