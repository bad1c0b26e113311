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

void podium_offer(struct podium *podium, uint64_t weight);
/* Nothing lighter than this can be admitted, whatever else is offered. */
uint64_t podium_least(const struct podium *podium);
bool podium_admits(struct podium *podium, uint64_t weight);
void podium_cleanup(struct podium *podium);
