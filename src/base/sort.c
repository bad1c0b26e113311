#include "base/sort.h"

enum { DIGIT_BITS = 9, DIGIT_VALUES = 1 << DIGIT_BITS };

/* An item's size is a multiple of its key's, so items are moved word by word. */
typedef uint64_t __attribute__((may_alias)) word;

static void distribute(const word *from, word *to, size_t count, size_t width, unsigned shift)
{
    size_t places[DIGIT_VALUES] = {0};
    for (size_t i = 0; i < count; i++)
        places[from[i * width] >> shift & (DIGIT_VALUES - 1)]++;
    for (size_t digit = 0, before = 0; digit < DIGIT_VALUES; digit++) {
        size_t size = places[digit];
        places[digit] = before;
        before += size;
    }
    for (const word *item = from; item < from + count * width; item += width) {
        word *place = to + places[*item >> shift & (DIGIT_VALUES - 1)]++ * width;
        for (size_t i = 0; i < width; i++)
            place[i] = item[i];
    }
}

void sort_by_leading_u64(void *items, size_t count, size_t item_size)
{
    size_t width = item_size / sizeof(word);
    word *from = items;
    uint64_t differing = 0;
    bool is_sorted = true;
    for (size_t i = 1; i < count; i++) {
        differing |= from[i * width] ^ from[0];
        is_sorted &= from[i * width] >= from[(i - 1) * width];
    }
    if (is_sorted)
        return;
    SCOPED(heap) word *spare = xreallocarray(NULL, count, item_size);
    for (word *to = spare; differing;) {
        unsigned shift = (unsigned)__builtin_ctzll(differing);
        distribute(from, to, count, width, shift);
        differing &= ~((uint64_t)(DIGIT_VALUES - 1) << shift);
        word *filled = to;
        to = from;
        from = filled;
    }
    if (from != items)
        memcpy(items, from, count * item_size);
}
