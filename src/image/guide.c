#include "image/guide.h"

enum { ITEMS_A_STRETCH = 4, SHORTEST_LIST = 64 };

static uint64_t address_of(const void *items, size_t index, size_t item_size)
{
    return *(const uint64_t *)((const char *)items + index * item_size);
}

void guide_make(struct guide *guide, const void *items, size_t count, size_t item_size)
{
    guide_cleanup(guide);
    if (count < SHORTEST_LIST || count > UINT32_MAX)
        return;
    guide->base = address_of(items, 0, item_size);
    uint64_t span = address_of(items, count - 1, item_size) - guide->base;
    while (span >> guide->shift >= count / ITEMS_A_STRETCH)
        guide->shift++;
    uint64_t last = span >> guide->shift;
    vector_resize(&guide->counts, (size_t)last + 2);
    uint32_t *counts = guide->counts.items;
    for (size_t i = 0; i < count; i++)
        counts[MIN((address_of(items, i, item_size) - guide->base) >> guide->shift, last) + 1]++;
    for (size_t stretch = 1; stretch < guide->counts.count; stretch++)
        counts[stretch] += counts[stretch - 1];
}

void guide_cleanup(struct guide *guide)
{
    free(guide->counts.items);
    *guide = (struct guide){0};
}
