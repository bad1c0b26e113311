/* A profile's samples sorted into tallies, once, so that each further view is one quick pass. */
#pragma once

#include "profile/profile.h"

struct tally {
    uint32_t stack; /* in a view, its innermost node that the view shows */
    uint32_t thread, cpu;
    uint32_t location, frame; /* what a view charges */
    const char *task;         /* NULL outside any */
};

typedef VECTOR(struct tally) tally_list;

struct tally_index {
    const struct profile *profile;
    tally_list tallies;
    uint32_t *of_sample;
};

struct tally_index tally_index_of(const struct profile *profile);
void tally_index_cleanup(struct tally_index *index);
