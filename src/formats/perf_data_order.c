#include "formats/perf_data_order.h"

enum { BLOCK_RECORDS = 256, HELD_SIZE_LIMIT = 512 << 20 };

void perf_order_note(struct perf_order *order, uint64_t time_ns)
{
    if (order->count++ % BLOCK_RECORDS == 0)
        vector_push(&order->earliest, time_ns);
    *vector_last(&order->earliest) = MIN(*vector_last(&order->earliest), time_ns);
}

void perf_order_start(struct perf_order *order, perf_record_visitor *visit, void *context)
{
    for (size_t block = order->earliest.count; block > 1; block--)
        order->earliest.items[block - 2] =
            MIN(order->earliest.items[block - 2], order->earliest.items[block - 1]);
    order->count = 0;
    order->visit = visit;
    order->context = context;
}

static bool precedes(const struct held_record *a, const struct held_record *b)
{
    return a->time_ns != b->time_ns ? a->time_ns < b->time_ns : a->number < b->number;
}

static size_t cost_of(const struct perf_record *record)
{
    return sizeof(struct held_record) + (record->is_transient ? record->body.in.left : 0);
}

/* The held records are a binary heap. */
static void release_first(struct perf_order *order)
{
    struct held_record *heap = order->held.items, last = heap[--order->held.count];
    struct perf_record first = heap[0].record;
    size_t at = 0;
    for (size_t child; (child = 2 * at + 1) < order->held.count; at = child) {
        child += child + 1 < order->held.count && precedes(&heap[child + 1], &heap[child]);
        if (!precedes(&heap[child], &last))
            break;
        heap[at] = heap[child];
    }
    heap[at] = last;
    order->held_size -= cost_of(&first);
    order->visit(order->context, first);
    if (first.is_transient)
        free((void *)first.body.in.next);
}

void perf_order_add(struct perf_order *order, uint64_t time_ns, struct perf_record record)
{
    size_t block = (size_t)(order->count / BLOCK_RECORDS);
    uint64_t earliest_to_come = block < order->earliest.count ? order->earliest.items[block] : 0;
    while (order->held.count && (order->held.items[0].time_ns <= earliest_to_come ||
                                 order->held_size > HELD_SIZE_LIMIT)) {
        order->has_overflowed |= order->held.items[0].time_ns > earliest_to_come;
        release_first(order);
    }
    if (record.is_transient)
        record.body.in.next = xmemcopy(record.body.in.next, record.body.in.left);
    struct held_record added = {time_ns, order->count++, record};
    order->held_size += cost_of(&record);
    size_t at = order->held.count;
    vector_push(&order->held, added);
    for (; at && precedes(&added, &order->held.items[(at - 1) / 2]); at = (at - 1) / 2)
        order->held.items[at] = order->held.items[(at - 1) / 2];
    order->held.items[at] = added;
}

void perf_order_finish(struct perf_order *order)
{
    while (order->held.count)
        release_first(order);
}

void perf_order_cleanup(struct perf_order *order)
{
    vector_free(&order->earliest);
    vector_free(&order->held);
}
