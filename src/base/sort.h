/* Sorting by one number, for tables so long that calling a comparison would be most of the work. */
#pragma once

#include "base/vector.h"

/* By the uint64_t that each item starts with. Equal items keep their order. */
void sort_by_leading_u64(void *items, size_t count, size_t item_size);

#define vector_sort_by(vector, field)                                                              \
    do {                                                                                           \
        _Static_assert(offsetof(__typeof__(*(vector)->items), field) == 0 &&                       \
                           sizeof((vector)->items->field) == sizeof(uint64_t),                     \
                       "the key must come first");                                                 \
        sort_by_leading_u64((vector)->items, (vector)->count, VECTOR_ITEM_SIZE(vector));           \
    } while (0)
