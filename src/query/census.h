/* What one pass over all of a profile's samples learns, so that questions can leave most alone. */
#pragma once

#include "profile/profile.h"

struct view;

enum { BLOCK_SAMPLES = 2048 };

struct time_range {
    uint64_t from_ns, to_ns; /* the end is left out */
};

struct event_census {
    uint64_t samples, sum, greatest; /* the last two of scaled values */
};

struct block_census {
    uint64_t earliest_ns, latest_ns;
};

struct census {
    uint64_t sample_count;
    uint32_t cpu_limit; /* above every known CPU's number */
    VECTOR(struct event_census) events;
    VECTOR(struct block_census) blocks; /* of BLOCK_SAMPLES rows each */
    /* Empty until census_index_threads. A thread's rows lie between its start and the next one. */
    u32_vector thread_starts, rows_by_thread;
};

/* The view lends only its profile and the scales of its events. */
struct census census_of(const struct view *view);
/* Does nothing if it was done before. False if there are too many rows to number. */
bool census_index_threads(struct census *census, const struct profile *profile);
void census_cleanup(struct census *census);
