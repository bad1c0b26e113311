#include "base/reader.h"
#include "support_test.h"

TEST(numbers_are_little_endian)
{
    struct reader reader = reader_of(BYTES(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15));
    assert_int_equal(reader_u8(&reader), 0x01);
    assert_int_equal(reader_u16(&reader), 0x0302);
    assert_int_equal(reader_u32(&reader), 0x07060504);
    assert_int_equal(reader_u64(&reader), 0x0f0e0d0c0b0a0908);
    assert_no_error(reader_check(&reader, "numbers"));
}

TEST(a_read_past_the_end_gives_zero_and_the_failure_sticks)
{
    struct reader reader = reader_of(BYTES(1, 2, 3));
    assert_int_equal(reader_u32(&reader), 0);
    assert_int_equal(reader_u8(&reader), 0);
    assert_error_says(reader_check(&reader, "header"), "malformed header");
    assert_false(reader_at(BYTES(1, 2), 2).failed);
    assert_true(reader_at(BYTES(1, 2), 3).failed);
    assert_true(reader_at(BYTES(1, 2), UINT64_MAX).failed);
}

TEST(varints_are_leb128_and_deltas_zigzag)
{
    SCOPED(buffer) struct buffer out = {0};
    buffer_varint(&out, 127);
    buffer_varint(&out, 624485);
    buffer_delta(&out, UINT64_MAX);
    buffer_delta(&out, 1);
    buffer_delta(&out, (uint64_t)-65);
    assert_text(text_hex(buffer_bytes(&out)), "7fe58e2601028101");
}

TEST(varints_and_deltas_return_at_every_length)
{
    for (unsigned bit = 0; bit < 64; bit++) {
        const uint64_t power = UINT64_C(1) << bit, values[] = {power - 1, power, -power};
        FOR_EACH_IN_ARRAY (value, values) {
            SCOPED(buffer) struct buffer out = {0};
            buffer_varint(&out, *value);
            buffer_delta(&out, *value);
            struct reader reader = reader_of(buffer_bytes(&out));
            assert_int_equal(reader_varint(&reader), *value);
            assert_int_equal(reader_delta(&reader), *value);
            assert_false(reader.failed || reader.left);
        }
    }
}

TEST(a_varint_that_is_cut_or_too_large_fails)
{
    static const char *const bad[] = {"", "80", "ffffffffffffffffff02", "8080808080808080808000"};
    FOR_EACH_IN_ARRAY (hex, bad) {
        SCOPED(buffer) struct buffer in = {0};
        buffer_hex(&in, *hex);
        struct reader reader = reader_of(buffer_bytes(&in));
        assert_int_equal(reader_varint(&reader), 0);
        assert_true(reader.failed);
    }
    struct reader reader = reader_of(BYTES(255, 255, 255, 255, 15, 128, 128, 128, 128, 16));
    assert_int_equal(reader_varint32(&reader), UINT32_MAX);
    assert_int_equal(reader_varint32(&reader), 0);
    assert_true(reader.failed);
}

TEST(a_length_cannot_exceed_the_bytes_that_are_left)
{
    struct reader fits = reader_of(BYTES(2, 'h', 'i')), count = reader_of(BYTES(3, 'h', 'i'));
    struct reader string = count;
    assert_text(reader_string(&fits), "hi");
    assert_int_equal(reader_count(&count), 0);
    assert_text(reader_string(&string), "");
    assert_true(!fits.failed && count.failed && string.failed);
}

TEST(a_c_string_needs_its_nul)
{
    struct reader reader = reader_of(BYTES('a', 0, 'b'));
    assert_string_equal(reader_c_string(&reader), "a");
    assert_string_equal(reader_c_string(&reader), "");
    assert_true(reader.failed);
}

RUN_TESTS(cmocka_unit_test(numbers_are_little_endian),
          cmocka_unit_test(a_read_past_the_end_gives_zero_and_the_failure_sticks),
          cmocka_unit_test(varints_are_leb128_and_deltas_zigzag),
          cmocka_unit_test(varints_and_deltas_return_at_every_length),
          cmocka_unit_test(a_varint_that_is_cut_or_too_large_fails),
          cmocka_unit_test(a_length_cannot_exceed_the_bytes_that_are_left),
          cmocka_unit_test(a_c_string_needs_its_nul))
