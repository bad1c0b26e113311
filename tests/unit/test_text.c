#include "support_test.h"

TEST(paths_are_normalized_without_the_disk)
{
    static const char *const cases[][2] = {
        {"/a/./b//c/", "/a/b/c"},
        {"/a/b/../../..", "/"},
        {"a/../../b", "../b"},
        {"a/..", "."},
        {"", "."},
        {"../../a/..", "../.."},
        {"/../etc", "/etc"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_text(path_normalize(cases[i][0]), cases[i][1]);
}

TEST(paths_split_and_join)
{
    assert_text(path_directory("/a/b"), "/a");
    assert_text(path_directory("/a"), "/");
    assert_text(path_directory("a"), ".");
    assert_text(path_join("/a/", "b"), "/a/b");
    assert_text(path_join("a", "b"), "a/b");
    assert_text(path_join("a", "/b"), "/b");
    assert_text(path_join("", "b"), "b");
}

TEST(a_backslash_separates_only_in_the_paths_of_other_systems)
{
    assert_string_equal(path_base_name("C:\\Windows\\ntdll.dll"), "ntdll.dll");
    assert_string_equal(path_base_name("/tmp/a\\b"), "a\\b");
}

TEST(a_sibling_with_a_longer_name_is_not_within_a_directory)
{
    assert_true(path_is_within("/src/a.c", "/src"));
    assert_true(path_is_within("/src", "/src"));
    assert_true(path_is_within("/src", "/"));
    assert_false(path_is_within("/src2/a.c", "/src"));
    assert_false(path_is_within("/", "/src"));
}

TEST(words_are_quoted_only_where_a_shell_would_change_them)
{
    static const char *const words[] = {"./a-b_c.1", "",    "a b", "it's", "$x",
                                        "~",         "A=b", "*",   "\n"};
    SCOPED(string_list) string_list list = {0};
    FOR_EACH_IN_ARRAY (word, words)
        string_list_add(&list, *word);
    assert_null(list.items[list.count]);
    assert_text(string_list_quote(&list), "./a-b_c.1 '' 'a b' 'it'\\''s' '$x' '~' 'A=b' '*' '\n'");
}

TEST(splitting_drops_empty_pieces)
{
    SCOPED(string_list) string_list list = {0};
    string_list_split(&list, ":a::b,c,", ":,");
    assert_text(string_list_join(&list, "|"), "a|b|c");
}

TEST(a_number_is_only_digits_and_fits_64_bits)
{
    static const char *const bad[] = {"", "-1", "+1", " 1", "1x", "0x1", "18446744073709551616"};
    uint64_t value;
    assert_true(text_to_u64("18446744073709551615", &value));
    assert_int_equal(value, UINT64_MAX);
    FOR_EACH_IN_ARRAY (text, bad)
        assert_false(text_to_u64(*text, &value));
}

TEST(a_number_list_expands_its_ranges)
{
    static const char *const bad[] = {"", "1,", "3-1", "1-", "-1", "1-2-3", "0-65536"};
    SCOPED(vector) u32_vector numbers = {0};
    const uint32_t expected[] = {0, 2, 3, 4, 9};
    assert_true(text_to_number_list("0, 2-4,9\n", &numbers));
    assert_int_equal(numbers.count, COUNT_OF(expected));
    assert_memory_equal(numbers.items, expected, sizeof expected);
    FOR_EACH_IN_ARRAY (text, bad)
        assert_false(text_to_number_list(*text, &numbers));
}

RUN_TESTS(cmocka_unit_test(paths_are_normalized_without_the_disk),
          cmocka_unit_test(paths_split_and_join),
          cmocka_unit_test(a_backslash_separates_only_in_the_paths_of_other_systems),
          cmocka_unit_test(a_sibling_with_a_longer_name_is_not_within_a_directory),
          cmocka_unit_test(words_are_quoted_only_where_a_shell_would_change_them),
          cmocka_unit_test(splitting_drops_empty_pieces),
          cmocka_unit_test(a_number_is_only_digits_and_fits_64_bits),
          cmocka_unit_test(a_number_list_expands_its_ranges))
