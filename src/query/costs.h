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

/* For a row that is known to exist. */
static inline uint64_t *costs_at(const struct costs *costs, size_t row)
{
    return costs->numbers.items + row * costs->width;
}

static inline void cost_add(uint64_t *sum, const uint64_t *cost, size_t width)
{
    for (size_t i = 0; i < width; i++)
        sum[i] += cost[i];
}

static inline bool cost_is_zero(const uint64_t *cost, size_t width)
{
    uint64_t any = 0;
    for (size_t i = 0; i < width; i++)
        any |= cost[i];
    return !any;
}

static inline void costs_add(struct costs *costs, size_t row, const uint64_t *cost)
{
    cost_add(costs_row(costs, row), cost, costs->width);
}

static inline bool costs_is_zero(struct costs *costs, size_t row)
{
    return cost_is_zero(costs_row(costs, row), costs->width);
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
