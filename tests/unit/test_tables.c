#include "base/sort.h"
#include "image/tables.h"
#include "support_scratch.h"
#include "support_test.h"
#include "unwind/code_end.h"

TEST(a_guide_changes_no_answer)
{
    static const uint64_t masks[] = {0, 0x3f, 0xfffff0, 0x8000000100000fff, UINT64_MAX};
    uint64_t seed = 1;
    FOR_EACH_IN_ARRAY (mask, masks) {
        for (size_t count = 1; count < 3000; count = count * 4 + 1) {
            SCOPED(vector) range_list list = {0};
            for (size_t i = 0; i < count; i++)
                vector_push(&list, (struct range){(random_next(&seed) & *mask) | 0x40, i});
            vector_sort_by(&list, start);
            SCOPED(guide) struct guide guide = {0};
            guide_make(&guide, list.items, count, sizeof *list.items);
            FOR_EACH (item, &list) {
                const uint64_t keys[] = {item->start - 1, item->start, item->start + 1,
                                         random_next(&seed)};
                FOR_EACH_IN_ARRAY (key, keys)
                    assert_int_equal(guide_count_up_to(&guide, &list, start, *key),
                                     vector_count_up_to(&list, start, *key));
            }
        }
    }
}

TEST(ranges_with_few_or_many_strays_are_sorted_and_equal_ones_keep_their_order)
{
    uint64_t seed = 1;
    for (uint64_t stray_share = 0; stray_share <= 8; stray_share++) {
        SCOPED(vector) range_list list = {0}, expected = {0};
        for (uint64_t i = 0; i < 500; i++) {
            bool is_stray = random_next(&seed) % 8 < stray_share;
            vector_push(&list, (struct range){is_stray ? random_next(&seed) % 200 : i / 2, i});
            vector_push(&expected, list.items[i]);
        }
        ranges_sort(&list);
        vector_sort_by(&expected, start);
        assert_int_equal(list.count, expected.count);
        assert_memory_equal(list.items, expected.items, list.count * sizeof *list.items);
    }
}

static void assert_same_section(struct section a, struct section b)
{
    assert_int_equal(a.elf_addr, b.elf_addr);
    assert_true(a.bytes.size && bytes_equal(a.bytes, b.bytes));
}

static void assert_same_tables(const struct module_tables *a, const struct module_tables *b)
{
    assert_true(identity_equal(&a->identity, &b->identity));
    assert_int_equal(a->contents, b->contents);
    assert_int_equal(a->segments.count, b->segments.count);
    assert_ptr_equal(a->image->arch, b->image->arch);
    assert_int_equal(a->image->entry_addr, b->image->entry_addr);
    assert_same_section(image_eh_frame(a->image), image_eh_frame(b->image));
    assert_same_section(image_eh_frame_header(a->image), image_eh_frame_header(b->image));
    assert_int_equal(a->code.count, b->code.count);
    for (size_t i = 0; i < a->code.count; i++)
        assert_same_section(a->code.items[i], b->code.items[i]);
    assert_int_equal(a->functions.symbols.count, b->functions.symbols.count);
    const struct function_symbol *other = b->functions.symbols.items;
    FOR_EACH (function, &a->functions.symbols) {
        assert_int_equal(function->start, other->start);
        assert_int_equal(function->end, other->end);
        assert_string_equal(function->name, other++->name);
    }
}

TEST(tables_are_the_same_when_made_read_from_their_file_and_made_from_that)
{
    SCOPED(image) struct image *image = NULL;
    assert_no_error(image_open("/proc/self/exe", &image));
    struct module_info module = {.kind = MODULE_FILE, .identity = image->build_id};
    SCOPED(tables) struct module_tables *none = NULL, *made = NULL, *read = NULL, *again = NULL;
    assert_no_error(tables_make(&module, &(image_list){&image, 1, 1}, &none, find_code_end, &made));
    assert_true(made->functions.symbols.count > 100 && made->code.count > 10);

    assert_no_error(tables_save(made, "./tables"));
    assert_no_error(tables_open("./tables", &read));
    assert_same_tables(made, read);

    assert_no_error(tables_make(&module, &(image_list){0}, &read, find_code_end, &again));
    assert_null(read);
    assert_same_tables(made, again);
}

RUN_TESTS(
    cmocka_unit_test(a_guide_changes_no_answer),
    cmocka_unit_test(ranges_with_few_or_many_strays_are_sorted_and_equal_ones_keep_their_order),
    SCRATCH_TEST(tables_are_the_same_when_made_read_from_their_file_and_made_from_that))
