/* The tallies of all the runs of a comparison, grouped by some keys. */
#pragma once

#include "query/groups.h"
#include "query/noise.h"

struct difference_group {
    /* On each side, one of its tallies and that tally's run; NULL if the side has none. */
    const struct tally *tallies[SIDE_COUNT];
    const struct compared_run *runs[SIDE_COUNT];
    uint32_t function, module; /* matched ids; 0 if it has several */
    struct difference difference;
};

struct difference_grouping {
    VECTOR(struct difference_group) groups;
    u32_vector group_of_tally; /* of each run in turn */
};

struct difference_grouping difference_grouping_of(const struct comparison *comparison,
                                                  const key_list *keys);
void difference_grouping_cleanup(struct difference_grouping *grouping);
