/* Picks the heaviest few of many, without sorting them. Among equals, the earlier wins. */
#pragma once

#include "base/vector.h"

/* Offer every weight, then ask about each in the same order. A limit of 0 admits all. */
struct podium {
    size_t limit;
    u64_vector heap; /* the lightest first */
    bool is_closed;
    size_t free_ties;
    size_t refused;
};

static inline bool podium_is_full(const struct podium *podium)
{
    return podium->limit && podium->heap.count == podium->limit;
}

/* Nothing lighter than this can be admitted, whatever else is offered. */
static inline uint64_t podium_least(const struct podium *podium)
{
    return podium_is_full(podium) ? podium->heap.items[0] : 0;
}

/* For a weight that has a place, so far. */
void podium_seat(struct podium *podium, uint64_t weight);

static inline void podium_offer(struct podium *podium, uint64_t weight)
{
    if (podium->heap.count < podium->limit || (podium->limit && weight > podium->heap.items[0]))
        podium_seat(podium, weight);
}

bool podium_admits(struct podium *podium, uint64_t weight);
void podium_cleanup(struct podium *podium);
