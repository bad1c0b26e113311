#include "base/arena.h"
#include "support_test.h"

TEST(a_map_agrees_with_an_array_through_puts_and_removals)
{
    enum { KEYS = 200 };
    SCOPED(map) struct map map = {0};
    uint64_t model[KEYS] = {0}, seed = 1;
    for (int step = 0; step < 5000; step++) {
        uint64_t key = random_below(&seed, KEYS);
        model[key] = random_below(&seed, 2) ? random_next(&seed) : 0;
        map_put(&map, key, model[key]);
        size_t present = 0, visited = 0;
        for (key = 0; key < KEYS; key++) {
            assert_int_equal(map_get(&map, key), model[key]);
            present += model[key] != 0;
        }
        FOR_EACH_ENTRY (entry, &map)
            visited++;
        assert_int_equal(map.count, present);
        assert_int_equal(visited, present);
    }
}

TEST(an_index_finds_every_id_under_a_shared_hash)
{
    SCOPED(hash_index) struct hash_index index = {0};
    for (size_t id = 0; id < 60; id++)
        hash_index_add(&index, id % 3, id);
    uint64_t found = 0;
    FOR_EACH_MATCH (match, &index, 1)
        found |= UINT64_C(1) << match.id;
    assert_int_equal(found, 022222222222222222222);
}

TEST(interned_strings_keep_their_address_as_the_pool_grows)
{
    SCOPED(string_pool) struct string_pool pool = {0};
    const char *first = string_pool_intern(&pool, "name 0");
    for (int i = 0; i < 10000; i++) {
        SCOPED(heap) char *name = xasprintf("name %d", i);
        assert_string_equal(string_pool_intern(&pool, name), name);
    }
    assert_int_equal(pool.strings.count, 10000);
    assert_ptr_equal(string_pool_intern(&pool, "name 0"), first);
    assert_ptr_equal(string_pool_intern(&pool, NULL), string_pool_intern(&pool, ""));
}

TEST(a_splice_moves_the_tail_and_a_resize_zeroes_new_items)
{
    SCOPED(vector) u32_vector numbers = {0};
    for (uint32_t i = 1; i <= 5; i++)
        vector_push(&numbers, i);
    vector_splice(&numbers, 1, 3, 1);
    vector_resize(&numbers, 5);
    const uint32_t expected[] = {1, 2, 5, 0, 0};
    assert_memory_equal(numbers.items, expected, sizeof expected);
}

RUN_TESTS(cmocka_unit_test(a_map_agrees_with_an_array_through_puts_and_removals),
          cmocka_unit_test(an_index_finds_every_id_under_a_shared_hash),
          cmocka_unit_test(interned_strings_keep_their_address_as_the_pool_grows),
          cmocka_unit_test(a_splice_moves_the_tail_and_a_resize_zeroes_new_items))
