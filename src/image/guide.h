/*
 * Shortens the search of a long list that is sorted by address. A plain bisection of a large
 * library's functions waits for memory at most of its seventeen steps.
 */
#pragma once

#include "base/vector.h"

/* A zeroed guide knows nothing, and leaves the whole list to be searched. */
struct guide {
    uint64_t base;
    unsigned shift;
    u32_vector counts; /* of the items before each stretch of 2^shift addresses from the base */
};

/* Each item starts with its address. If they are not sorted, searches only give wrong items. */
void guide_make(struct guide *guide, const void *items, size_t count, size_t item_size);
void guide_cleanup(struct guide *guide);

/* The index of an item near the address, such as for fetching it ahead. */
static inline size_t guide_near(const struct guide *guide, uint64_t address)
{
    uint64_t stretch = (address - guide->base) >> guide->shift;
    return stretch < guide->counts.count ? guide->counts.items[stretch] : 0;
}

/* As vector_count_up_to, for the vector that the guide was made of. */
#define guide_count_up_to(guide, vector, field, key)                                               \
    ({                                                                                             \
        VECTOR(*(vector)->items) near_ = {(vector)->items, (vector)->count, 0};                    \
        uint64_t stretch_ = ((key) - (guide)->base) >> (guide)->shift;                             \
        size_t before_ = 0;                                                                        \
        if ((key) >= (guide)->base && (guide)->counts.count &&                                     \
            stretch_ < (guide)->counts.count - 1) {                                                \
            before_ = (guide)->counts.items[stretch_];                                             \
            near_.items += before_;                                                                \
            near_.count = (guide)->counts.items[stretch_ + 1] - before_;                           \
        }                                                                                          \
        before_ + vector_count_up_to(&near_, field, key);                                          \
    })
