#include "base/vector.h"

void *vector_grow(void *items, size_t *capacity, size_t needed, size_t item_size)
{
    size_t grown = *capacity + *capacity / 2 + 4;
    *capacity = MAX(needed, grown);
    return xreallocarray(items, *capacity, item_size);
}

int u64_compare(const void *left, const void *right)
{
    return COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

bool u32_vector_has(const u32_vector *vector, uint32_t value)
{
    FOR_EACH (item, vector)
        if (*item == value)
            return true;
    return false;
}
