#include "support_test.h"
#include "symbols/kernel_symbols.h"

static const char list[] = "0000000000000000 A fixed_percpu_data\n"
                           "ffff000000001000 T _stext\n"
                           "ffff000000001000 T startup\n"
                           "ffff000000001100 t __pfx_read\n"
                           "ffff000000001110 t __read\n"
                           "ffff000000001110 T read\n"
                           "ffff000000001120 t $x\n"
                           "ffff000000001140 T __idmap_text_end\n"
                           "ffff000000001160 T __entry_text_start\n"
                           "ffff000000001160 t ret_fast_syscall\n"
                           "ffff000000001200 t unreached\n"
                           "ffff000000001300 W write\n"
                           "ffff000000001310 D some_data\n"
                           "ffff000000001400 T _etext\n"
                           "ffff000000002000 t freed_after_boot\n"
                           "bf00cde0 t narrow\t[old]\n"
                           "short\n"
                           "ffff000000009100 t poll\t[net]\n"
                           "ffff000000009000 t probe\t[net]\n"
                           "ffff000000009080 t stranger\t[netfilter]\n"
                           "ffff000000009040 t remove\t[net]";

static char *names_at(enum module_kind kind, char *path, uint64_t base, const char *offset_list)
{
    struct anchor anchor = {"", base};
    struct module_info module = {.kind = kind, .path = path, .anchors = {&anchor, 1, 1}};
    SCOPED(vector) u64_vector offsets = {0};
    for (char *end; *offset_list; offset_list = end)
        vector_push(&offsets, strtoull(offset_list, &end, 16));
    SCOPED(function_table) struct function_table table = {0};
    kernel_symbols_functions(bytes_of_text(list), &module, &offsets, &table);
    SCOPED(string_list) string_list names = {0};
    FOR_EACH (offset, &offsets) {
        const struct function_symbol *symbol = functions_find(&table, *offset);
        string_list_add(&names, symbol ? symbol->name : "?");
    }
    return string_list_join(&names, " ");
}

TEST(the_kernels_addresses_get_the_plainest_alias_and_end_with_its_text)
{
    assert_text(
        names_at(MODULE_KERNEL, "vmlinux", 0xffff000000001000, "0 10f 110 130 3ff 400 1004"),
        "startup startup read read write ? ?");
    assert_text(names_at(MODULE_KERNEL, "vmlinux", 0xffff000000001000, "2ff"), "unreached");
}

TEST(a_sections_mark_ends_a_function_and_names_nothing)
{
    assert_text(names_at(MODULE_KERNEL, "vmlinux", 0xffff000000001000, "13f 140 15c 160"),
                "read ? ? ret_fast_syscall");
}

TEST(a_return_to_the_start_of_a_section_is_named_for_the_function_there)
{
    assert_text(names_at(MODULE_KERNEL, "vmlinux", 0xffff000000001000, "15f 1ff"),
                "ret_fast_syscall ret_fast_syscall");
}

TEST(a_drivers_symbols_are_its_own_in_any_order_and_end_with_its_last_page)
{
    assert_text(names_at(MODULE_DRIVER, "net.ko", 0xffff000000009000, "3f 40 90 fff 1000"),
                "probe remove remove poll ?");
    assert_text(names_at(MODULE_DRIVER, "old.ko", 0xbf00c000, "ddf de0"), "? narrow");
    assert_text(names_at(MODULE_DRIVER, "gone.ko", 0xffff000000009000, "40"), "?");
}

TEST(a_drivers_function_does_not_reach_into_the_next_section)
{
    struct anchor anchors[] = {{"", 0xffff000000009000}, {".plt", 0xffff000000009140}};
    struct module_info module = {
        .kind = MODULE_DRIVER, .path = "net.ko", .anchors = {anchors, 2, 2}};
    u64_vector offsets = {(uint64_t[]){0x13f, 0x140}, 2, 2};
    SCOPED(function_table) struct function_table table = {0};
    kernel_symbols_functions(bytes_of_text(list), &module, &offsets, &table);
    assert_string_equal(functions_find(&table, 0x13f)->name, "poll");
    assert_null(functions_find(&table, 0x140));
}

RUN_TESTS(cmocka_unit_test(a_sections_mark_ends_a_function_and_names_nothing),
          cmocka_unit_test(a_return_to_the_start_of_a_section_is_named_for_the_function_there),
          cmocka_unit_test(a_drivers_function_does_not_reach_into_the_next_section),
          cmocka_unit_test(the_kernels_addresses_get_the_plainest_alias_and_end_with_its_text),
          cmocka_unit_test(a_drivers_symbols_are_its_own_in_any_order_and_end_with_its_last_page))
