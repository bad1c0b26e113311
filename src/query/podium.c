#include "query/podium.h"

static void sink(u64_vector *heap, size_t at)
{
    uint64_t *items = heap->items, weight = items[at];
    for (size_t child; (child = 2 * at + 1) < heap->count; at = child) {
        child += child + 1 < heap->count && items[child + 1] < items[child];
        if (items[child] >= weight)
            break;
        items[at] = items[child];
    }
    items[at] = weight;
}

void podium_seat(struct podium *podium, uint64_t weight)
{
    if (podium->heap.count < podium->limit) {
        vector_push(&podium->heap, weight);
        for (size_t at = podium_is_full(podium) ? podium->limit / 2 : 0; at--;)
            sink(&podium->heap, at);
    } else {
        podium->heap.items[0] = weight;
        sink(&podium->heap, 0);
    }
}

bool podium_admits(struct podium *podium, uint64_t weight)
{
    uint64_t least = podium_least(podium);
    if (!podium_is_full(podium) || weight > least)
        return true;
    for (size_t at = 0; !podium->is_closed && at < podium->heap.count; at++)
        podium->free_ties += podium->heap.items[at] == least;
    podium->is_closed = true;
    bool is_admitted = weight == least && podium->free_ties;
    podium->free_ties -= is_admitted;
    podium->refused += !is_admitted;
    return is_admitted;
}

void podium_cleanup(struct podium *podium)
{
    vector_free(&podium->heap);
}
