/* Rows of costs. A cost is a count of samples (or stalls) followed by one value for each event. */
#pragma once

#include "base/vector.h"

enum { COST_SAMPLES, COST_FIRST_EVENT };

struct costs {
    size_t width;
    u64_vector numbers;
};

/* Grows the rows as far as needed, so an earlier answer may move. */
static inline uint64_t *costs_row(struct costs *costs, size_t row)
{
    if ((row + 1) * costs->width > costs->numbers.count || !costs->numbers.items)
        vector_resize(&costs->numbers, (row + 1) * costs->width);
    return costs->numbers.items + row * costs->width;
}

static inline void costs_add(struct costs *costs, size_t row, const uint64_t *cost)
{
    uint64_t *sum = costs_row(costs, row);
    for (size_t i = 0; i < costs->width; i++)
        sum[i] += cost[i];
}

static inline bool costs_is_zero(struct costs *costs, size_t row)
{
    const uint64_t *cost = costs_row(costs, row);
    for (size_t i = 0; i < costs->width; i++)
        if (cost[i])
            return false;
    return true;
}

static inline uint64_t part_of(uint64_t whole, double share)
{
    return share == 1 ? whole : (uint64_t)((double)whole * share + 0.5);
}

static inline double percent_of(uint64_t part, uint64_t whole)
{
    return whole ? 100 * (double)part / (double)whole : 0;
}

static inline void costs_cleanup(struct costs *costs)
{
    vector_free(&costs->numbers);
}
