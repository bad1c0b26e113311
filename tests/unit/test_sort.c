#include "base/sort.h"
#include "support_test.h"

struct item {
    uint64_t key, place, check;
};

static int item_compare(const void *left, const void *right)
{
    const struct item *a = left, *b = right;
    return a->key != b->key ? COMPARE(a->key, b->key) : COMPARE(a->place, b->place);
}

TEST(items_come_out_whole_by_key_and_equal_ones_in_their_old_order)
{
    static const uint64_t masks[] = {0, 7, 0x3fffff0, 0x8000000100000001, UINT64_MAX};
    uint64_t seed = 1;
    FOR_EACH_IN_ARRAY (mask, masks) {
        for (size_t count = 1; count < 3000; count = count * 4 + 1) {
            SCOPED(vector) VECTOR(struct item) items = {0};
            for (size_t i = 0; i < count; i++)
                vector_push(&items, (struct item){random_next(&seed) & *mask, i, ~i});
            size_t size = count * sizeof(struct item);
            SCOPED(heap) struct item *expected = xmemcopy(items.items, size);
            qsort(expected, count, sizeof *expected, item_compare);
            vector_sort_by(&items, key);
            assert_memory_equal(items.items, expected, size);
        }
    }
}

RUN_TESTS(cmocka_unit_test(items_come_out_whole_by_key_and_equal_ones_in_their_old_order))
