#include "base/plain_format.h"
#include "support_test.h"

#include <inttypes.h>
#include <stdio.h>

PRINTF_LIKE(3, 4) static int format_into(char *out, size_t size, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = plain_format(out, size, format, arguments);
    va_end(arguments);
    return length;
}

#define assert_as_libc(...)                                                                        \
    do {                                                                                           \
        char ours[128], theirs[128];                                                               \
        assert_int_equal(format_into(ours, sizeof ours, __VA_ARGS__),                              \
                         snprintf(theirs, sizeof theirs, __VA_ARGS__));                            \
        assert_string_equal(ours, theirs);                                                         \
    } while (0)

TEST(integers_print_as_in_the_c_library)
{
    assert_as_libc("%d %d %d %u", 0, INT32_MIN, INT32_MAX, UINT32_MAX);
    assert_as_libc("%" PRId64 " %" PRIu64 " %" PRIx64, INT64_MIN, UINT64_MAX, UINT64_MAX - 1);
    assert_as_libc("%zu %lu %llu %o", SIZE_MAX, 7UL, 1ULL << 40, 0755U);
    assert_as_libc("[%5d] [%-5d] [%05d] [%02x] [%2u]", -12, -12, -12, 10U, 1234U);
}

TEST(texts_print_as_in_the_c_library)
{
    static const char unterminated[3] = {'a', 'b', 'c'};
    assert_as_libc("[%s] [%-6s] [%6s] [%*s] 100%% %c", "", "ab", "ab", 4, "x", 'q');
    assert_as_libc("%.*s %.2s %.9s", 3, unterminated, "four", "four");
}

TEST(what_does_not_fit_is_cut_but_counted)
{
    char out[4];
    assert_int_equal(format_into(out, sizeof out, "%s%d", "ab", 345), 5);
    assert_string_equal(out, "ab3");
    assert_int_equal(format_into(NULL, 0, "%d", 12), 2);
}

TEST(an_unknown_directive_shows_and_takes_no_wrong_argument)
{
    char out[32];
    format_into(out, sizeof out, "%d %.1f %s", 1, 2.5, "text");
    assert_string_equal(out, "1 %.1f %s");
}

RUN_TESTS(cmocka_unit_test(integers_print_as_in_the_c_library),
          cmocka_unit_test(texts_print_as_in_the_c_library),
          cmocka_unit_test(what_does_not_fit_is_cut_but_counted),
          cmocka_unit_test(an_unknown_directive_shows_and_takes_no_wrong_argument))
