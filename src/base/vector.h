/* A growable array of any type. A zeroed vector is empty; growing it moves its items. */
#pragma once

#include "base/memory.h"

#define VECTOR(type)                                                                               \
    struct {                                                                                       \
        __typeof__(type) *items;                                                                   \
        size_t count, capacity;                                                                    \
    }

NEVER_NULL void *vector_grow(void *items, size_t *capacity, size_t needed, size_t item_size);

#define VECTOR_ITEM_SIZE(vector) sizeof(__typeof__(*(vector)->items))

#define vector_reserve(vector, needed)                                                             \
    do {                                                                                           \
        size_t needed_ = (needed);                                                                 \
        if (needed_ > (vector)->capacity || !(vector)->items)                                      \
            (vector)->items = vector_grow((vector)->items, &(vector)->capacity, needed_,           \
                                          VECTOR_ITEM_SIZE(vector));                               \
    } while (0)

/* The value is computed first, so it may read the vector. */
#define vector_push(vector, ...)                                                                   \
    do {                                                                                           \
        __typeof__(*(vector)->items) pushed_ = __VA_ARGS__;                                        \
        vector_reserve(vector, (vector)->count + 1);                                               \
        (vector)->items[(vector)->count++] = pushed_;                                              \
    } while (0)

/* New items are zeroed. */
#define vector_resize(vector, new_count)                                                           \
    do {                                                                                           \
        size_t resized_ = (new_count);                                                             \
        vector_reserve(vector, resized_);                                                          \
        if (resized_ > (vector)->count)                                                            \
            memset((vector)->items + (vector)->count, 0,                                           \
                   (resized_ - (vector)->count) * VECTOR_ITEM_SIZE(vector));                       \
        (vector)->count = resized_;                                                                \
    } while (0)

/* Replaces `removed` items at `at` by room for `added` ones. */
#define vector_splice(vector, at, removed, added)                                                  \
    do {                                                                                           \
        size_t at_ = (at), removed_ = (removed), added_ = (added);                                 \
        vector_reserve(vector, (vector)->count - removed_ + added_);                               \
        memmove((vector)->items + at_ + added_, (vector)->items + at_ + removed_,                  \
                ((vector)->count - at_ - removed_) * VECTOR_ITEM_SIZE(vector));                    \
        (vector)->count = (vector)->count - removed_ + added_;                                     \
    } while (0)

#define vector_last(vector) (&(vector)->items[(vector)->count - 1])

#define vector_sort(vector, compare)                                                               \
    do {                                                                                           \
        if ((vector)->count > 1)                                                                   \
            qsort((vector)->items, (vector)->count, VECTOR_ITEM_SIZE(vector), compare);            \
    } while (0)

/* In a vector sorted by `field`: how many items have it at or below `key`. */
#define vector_count_up_to(vector, field, key)                                                     \
    ({                                                                                             \
        size_t low_ = 0, high_ = (vector)->count;                                                  \
        while (low_ < high_) {                                                                     \
            size_t middle_ = low_ + (high_ - low_) / 2;                                            \
            if ((vector)->items[middle_].field <= (key))                                           \
                low_ = middle_ + 1;                                                                \
            else                                                                                   \
                high_ = middle_;                                                                   \
        }                                                                                          \
        low_;                                                                                      \
    })

#define vector_free(vector)                                                                        \
    do {                                                                                           \
        free((vector)->items);                                                                     \
        memset(vector, 0, sizeof *(vector));                                                       \
    } while (0)

/* `item` points to each item in turn. The body must not grow the vector. */
#define FOR_EACH(item, vector)                                                                     \
    for (__typeof__(*(vector)->items) *item = (vector)->items;                                     \
         item && item < (vector)->items + (vector)->count; item++)

#define FOR_EACH_IN_ARRAY(item, array)                                                             \
    for (__typeof__(&(array)[0]) item = (array); item < (array) + COUNT_OF(array); item++)

/* `items` comes first in every vector, so one guard serves them all. */
static inline void vector_cleanup(void *vector)
{
    heap_cleanup(vector);
}

typedef VECTOR(uint32_t) u32_vector;
typedef VECTOR(uint64_t) u64_vector;

bool u32_vector_has(const u32_vector *vector, uint32_t value);
int u64_compare(const void *left, const void *right);
