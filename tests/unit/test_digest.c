#include "base/vector.h"
#include "stream/identity.h"
#include "support_test.h"

#include <zlib.h>

TEST(crc32_is_zlibs_wherever_the_input_is_split)
{
    struct bytes text = bytes_of_text("123456789");
    for (size_t split = 0; split <= text.size; split++) {
        uint32_t crc = crc32_extend(0, (struct bytes){text.data, split});
        assert_int_equal(crc32_extend(crc, (struct bytes){text.data + split, text.size - split}),
                         0xcbf43926);
    }
    assert_int_equal(crc32_extend(0, bytes_of_text("The quick brown fox jumps over the lazy dog")),
                     0x414fa339);
}

TEST(crc32_is_zlibs_at_every_length_and_alignment)
{
    uint8_t bytes[400];
    uint64_t seed = 1;
    FOR_EACH_IN_ARRAY (byte, bytes)
        *byte = (uint8_t)random_below(&seed, 256);
    for (uint32_t size = 0; size + 16 <= sizeof bytes; size++)
        assert_int_equal(crc32_extend(size, (struct bytes){bytes + size % 7, size}),
                         crc32(size, bytes + size % 7, size));
}

TEST(sha256_matches_the_published_vectors)
{
    assert_text(sha256_hex((struct bytes){0}),
                "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855");
    assert_text(sha256_hex(bytes_of_text("abc")),
                "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
    /* 56 bytes: the length no longer fits the block. */
    assert_text(
        sha256_hex(bytes_of_text("abcdbcdecdefdefgefghfghighijhijkijkljklmklmnlmnomnopnopq")),
        "248d6a61d20638b8e5c026930c3e6039a33ce45964ff2167f6ecedd419db06c1");
}

TEST(sha256_takes_its_input_in_pieces_of_any_size)
{
    uint8_t letters[200];
    memset(letters, 'a', sizeof letters);
    struct sha256 sha = sha256_start();
    uint64_t seed = 1;
    for (size_t left = 1000000; left;) {
        size_t size = (size_t)random_below(&seed, MIN(left, sizeof letters) + 1);
        sha256_add(&sha, (struct bytes){letters, size});
        left -= size;
    }
    struct identity identity = identity_of_digest(IDENTITY_CONTENT, &sha);
    assert_string_equal(identity_format(&identity).text,
                        "sha256-cdc76e5c9914fb9281a1c7e284d73e67f1809a48a497200e046d39ccc7112cd0");
}

TEST(identities_are_equal_only_in_both_kind_and_bytes)
{
    struct identity build = identity_make(IDENTITY_BUILD_ID, BYTES(1, 2)), same = build;
    struct identity longer = identity_make(IDENTITY_BUILD_ID, BYTES(1, 2, 0));
    struct identity unknown = identity_make(200, BYTES(1, 2)), none = {0};
    assert_true(identity_equal(&build, &same));
    assert_false(identity_equal(&build, &longer));
    assert_false(identity_equal(&build, &unknown));
    assert_false(identity_equal(&none, &none));
    assert_string_equal(identity_format(&unknown).text, "kind200-0102");
}

TEST(an_identity_that_is_too_long_is_none)
{
    const uint8_t data[IDENTITY_MAX_SIZE + 1] = {0};
    assert_int_equal(identity_make(IDENTITY_PE, (struct bytes){data, sizeof data}).kind, 0);
    assert_int_equal(identity_make(IDENTITY_PE, (struct bytes){data, sizeof data - 1}).kind,
                     IDENTITY_PE);
}

RUN_TESTS(cmocka_unit_test(crc32_is_zlibs_at_every_length_and_alignment),
          cmocka_unit_test(crc32_is_zlibs_wherever_the_input_is_split),
          cmocka_unit_test(sha256_matches_the_published_vectors),
          cmocka_unit_test(sha256_takes_its_input_in_pieces_of_any_size),
          cmocka_unit_test(identities_are_equal_only_in_both_kind_and_bytes),
          cmocka_unit_test(an_identity_that_is_too_long_is_none))
