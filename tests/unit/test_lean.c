/* The collector's stand-ins for parts of musl, beside the host's C library. */
#include "support_test.h"

#include <errno.h>

#define strtoull lean_strtoull
#define strtoll lean_strtoll
#define strtoul lean_strtoul
#define strtol lean_strtol
#define strstr lean_strstr
#define qsort lean_qsort
#define malloc lean_malloc
#define calloc lean_calloc
#define realloc lean_realloc
#define free lean_free
#include "collector/lean/malloc.c"  /* NOLINT(bugprone-suspicious-include) */
#include "collector/lean/strings.c" /* NOLINT(bugprone-suspicious-include) */
#undef strtoull
#undef strtoll
#undef strstr
#undef qsort

TEST(numbers_read_as_in_the_c_library)
{
    static const char *const texts[] = {"",
                                        " 12 ",
                                        "-12",
                                        "+7x",
                                        "0x",
                                        "0xg",
                                        "0x1F",
                                        "017",
                                        "09",
                                        "ffffffff81000000 T",
                                        "-",
                                        "G",
                                        "18446744073709551615",
                                        "18446744073709551616",
                                        "9223372036854775808",
                                        "\xe1",
                                        "-9223372036854775808",
                                        "-9223372036854775809",
                                        "99999999999999999999999"};
    static const int bases[] = {0, 10, 16};
    FOR_EACH_IN_ARRAY (text, texts) {
        FOR_EACH_IN_ARRAY (base, bases) {
            char *our_end, *their_end;
            errno = 0;
            uint64_t ours = lean_strtoull(*text, &our_end, *base);
            int our_error = errno;
            errno = 0;
            assert_int_equal(ours, strtoull(*text, &their_end, *base));
            assert_int_equal(our_error, errno);
            assert_ptr_equal(our_end, their_end);
            assert_int_equal(lean_strtoll(*text, NULL, *base), strtoll(*text, NULL, *base));
        }
    }
}

TEST(texts_are_found_as_in_the_c_library)
{
    static const char *const texts[] = {"", "a", "aab", "ab", "abab", "b"};
    FOR_EACH_IN_ARRAY (text, texts)
        FOR_EACH_IN_ARRAY (part, texts)
            assert_ptr_equal(lean_strstr(*text, *part), strstr(*text, *part));
}

TEST(lists_of_any_length_are_sorted)
{
    uint64_t seed = 1, ours[70], theirs[70];
    for (size_t count = 0; count < COUNT_OF(ours); count++) {
        for (size_t i = 0; i < count; i++)
            ours[i] = theirs[i] = random_below(&seed, 40);
        lean_qsort(ours, count, sizeof *ours, u64_compare);
        qsort(theirs, count, sizeof *theirs, u64_compare);
        assert_memory_equal(ours, theirs, count * sizeof *ours);
    }
}

static bool is_filled(const uint8_t *bytes, size_t size, size_t value)
{
    return !size || (*bytes == value && memcmp(bytes, bytes + 1, size - 1) == 0);
}

TEST(blocks_are_aligned_apart_and_keep_their_contents)
{
    struct {
        uint8_t *bytes;
        size_t size;
    } blocks[64] = {0};
    uint64_t seed = 2;
    for (int turn = 0; turn < 20000; turn++) {
        size_t slot = random_below(&seed, COUNT_OF(blocks));
        size_t size = random_below(&seed, UINT64_C(1) << random_below(&seed, 20));
        assert_true(is_filled(blocks[slot].bytes, blocks[slot].size, slot + 1));
        if (turn % 2) {
            blocks[slot].bytes = lean_realloc(blocks[slot].bytes, size);
            assert_true(is_filled(blocks[slot].bytes, MIN(size, blocks[slot].size), slot + 1));
        } else {
            lean_free(blocks[slot].bytes);
            blocks[slot].bytes = lean_calloc(1, size);
            assert_true(is_filled(blocks[slot].bytes, size, 0));
        }
        assert_int_equal((uintptr_t)blocks[slot].bytes % 16, 0);
        memset(blocks[slot].bytes, (int)slot + 1, blocks[slot].size = size);
    }
}

TEST(a_freed_block_is_used_again_and_an_impossible_one_refused)
{
    void *block = lean_malloc(100);
    uintptr_t address = (uintptr_t)block;
    lean_free(block);
    assert_int_equal((uintptr_t)lean_malloc(110), address);
    assert_null(lean_malloc(SIZE_MAX - 4));
    assert_null(lean_calloc(SIZE_MAX / 2, 4));
}

TEST(big_blocks_that_lie_idle_give_their_pages_back)
{
    enum { SIZE = 180 << 10 };
    char *blocks[32];
    FOR_EACH_IN_ARRAY (block, blocks)
        memset(*block = lean_malloc(SIZE), 1, SIZE);
    FOR_EACH_IN_ARRAY (block, blocks)
        lean_free(*block);
    size_t resident = 0;
    FOR_EACH_IN_ARRAY (block, blocks) {
        char *middle = *block + SIZE / 2;
        unsigned char page = 0;
        assert_int_equal(mincore(middle - (uintptr_t)middle % (size_t)getpagesize(), 1, &page), 0);
        resident += page & 1;
    }
    assert_true(resident * SIZE <= IDLE_SIZE_LIMIT);
}

RUN_TESTS(cmocka_unit_test(big_blocks_that_lie_idle_give_their_pages_back),
          cmocka_unit_test(numbers_read_as_in_the_c_library),
          cmocka_unit_test(texts_are_found_as_in_the_c_library),
          cmocka_unit_test(lists_of_any_length_are_sorted),
          cmocka_unit_test(blocks_are_aligned_apart_and_keep_their_contents),
          cmocka_unit_test(a_freed_block_is_used_again_and_an_impossible_one_refused))
