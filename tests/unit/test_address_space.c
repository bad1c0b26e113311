#include "stream/address_space.h"
#include "support_test.h"

static void map(struct address_space *space, uint64_t start, uint64_t end, uint64_t file_offset,
                uint32_t module)
{
    address_space_insert(space, (struct mapping){start, end, file_offset, module, 0, 0});
}

TEST(later_mappings_replace_earlier_ones_as_mmap_does)
{
    enum { SIZE = 100 };
    for (uint64_t round = 0; round < 100; round++) {
        SCOPED(address_space) struct address_space space = {0};
        uint64_t seed = round, modules[SIZE] = {0}, offsets[SIZE] = {0};
        for (int step = 0; step < 30; step++) {
            uint64_t start = random_below(&seed, SIZE - 20), end = start + random_below(&seed, 20);
            uint64_t offset = start + random_below(&seed, 2), module = 1 + random_below(&seed, 2);
            map(&space, start, end, offset, (uint32_t)module);
            for (uint64_t at = start; at < end; at++)
                modules[at] = module, offsets[at] = offset + at - start;
            for (uint64_t at = 0; at < SIZE; at++) {
                const struct mapping *found = address_space_find(&space, at);
                assert_int_equal(found ? found->module : 0, modules[at]);
                assert_int_equal(found ? found->file_offset + at - found->start : 0, offsets[at]);
            }
        }
    }
}

TEST(a_copy_has_the_mappings_but_none_is_stated)
{
    SCOPED(address_space) struct address_space space = {0};
    map(&space, 0x1000, 0x5000, 0x200, 1);
    space.mappings.items[0].stated_epoch = 1;
    SCOPED(address_space) struct address_space copy = address_space_copy(&space);
    map(&space, 0x1000, 0x5000, 0, 2);
    const struct mapping *found = address_space_find(&copy, 0x4fff);
    assert_true(found && found->module == 1 && found->file_offset == 0x200 && !found->stated_epoch);
    assert_true(address_space_may_hold(&copy, 0x4fff));
    assert_int_equal(copy.changes, 1);
}

TEST(repeating_a_mapping_is_no_change)
{
    SCOPED(address_space) struct address_space space = {0};
    map(&space, 0x1000, 0x5000, 0, 1);
    map(&space, 0x2000, 0x3000, 0x1000, 1);
    assert_int_equal(space.changes, 1);
    map(&space, 0x2000, 0x3000, 0, 1);
    assert_int_equal(space.changes, 2);
    assert_int_equal(space.mappings.count, 3);
}

TEST(the_hint_never_rules_out_mapped_code)
{
    for (uint64_t round = 0; round < 300; round++) {
        SCOPED(address_space) struct address_space space = {0};
        uint64_t seed = round, start = random_next(&seed) >> 1;
        uint64_t size = 1 + random_below(&seed, UINT64_C(1) << round % 40);
        assert_false(address_space_may_hold(&space, start));
        map(&space, start, start + size, 0, 1);
        assert_true(address_space_may_hold(&space, start));
        assert_true(address_space_may_hold(&space, start + random_below(&seed, size)));
        assert_true(address_space_may_hold(&space, start + size - 1));
    }
}

TEST(the_mask_covers_the_highest_mapping)
{
    SCOPED(address_space) struct address_space space = {0};
    assert_int_equal(address_space_mask(&space), UINT64_MAX);
    map(&space, 0x7ffffff000, 0x8000000000, 0, 1);
    assert_int_equal(address_space_mask(&space), 0x7fffffffff);
    map(&space, 0xffff80000000, 0xffff80001000, 0, 1);
    assert_int_equal(address_space_mask(&space), 0xffffffffffff);
}

RUN_TESTS(cmocka_unit_test(later_mappings_replace_earlier_ones_as_mmap_does),
          cmocka_unit_test(a_copy_has_the_mappings_but_none_is_stated),
          cmocka_unit_test(repeating_a_mapping_is_no_change),
          cmocka_unit_test(the_hint_never_rules_out_mapped_code),
          cmocka_unit_test(the_mask_covers_the_highest_mapping))
