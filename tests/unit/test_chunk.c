#include "stream/chunk.h"
#include "support_test.h"

static void add_chunk(struct buffer *out, uint32_t sequence, const char *payload)
{
    chunk_write(out, &(struct chunk){.channel = CHANNEL_SAMPLES,
                                     .sequence = sequence,
                                     .payload = bytes_of_text(payload)});
}

TEST(a_chunk_returns_with_all_its_fields)
{
    SCOPED(buffer) struct buffer out = {0};
    chunk_write(&out, &(struct chunk){CHANNEL_FILES, CODEC_ZSTD, CHUNK_STARTS_EPOCH, 0xfffffffe, 99,
                                      bytes_of_text("abc")});
    struct chunk chunk;
    assert_int_equal(chunk_read(buffer_bytes(&out), &chunk), CHUNK_WHOLE);
    assert_int_equal(chunk.channel, CHANNEL_FILES);
    assert_int_equal(chunk.codec, CODEC_ZSTD);
    assert_int_equal(chunk.flags, CHUNK_STARTS_EPOCH);
    assert_int_equal(chunk.sequence, 0xfffffffe);
    assert_int_equal(chunk.raw_size, 99);
    assert_true(bytes_equal(chunk.payload, bytes_of_text("abc")));
    assert_int_equal(chunk_total_size(buffer_bytes(&out)), out.size);
}

TEST(every_prefix_of_a_chunk_is_incomplete)
{
    SCOPED(buffer) struct buffer out = {0};
    add_chunk(&out, 1, "payload");
    struct chunk chunk;
    for (size_t size = 0; size < out.size; size++)
        assert_int_equal(chunk_read((struct bytes){out.data, size}, &chunk), CHUNK_INCOMPLETE);
}

TEST(every_flipped_bit_is_damage)
{
    SCOPED(buffer) struct buffer out = {0};
    add_chunk(&out, 1, "payload");
    struct chunk chunk;
    for (size_t bit = 0; bit < out.size * 8; bit++) {
        out.data[bit / 8] ^= (uint8_t)(1 << bit % 8);
        assert_int_equal(chunk_read(buffer_bytes(&out), &chunk), CHUNK_DAMAGED);
        out.data[bit / 8] ^= (uint8_t)(1 << bit % 8);
    }
}

TEST(a_chunk_may_not_expand_beyond_the_limit)
{
    SCOPED(buffer) struct buffer out = {0};
    chunk_write(&out, &(struct chunk){.codec = CODEC_ZSTD, .raw_size = CHUNK_MAX_SIZE + 1});
    struct chunk chunk;
    assert_int_equal(chunk_read(buffer_bytes(&out), &chunk), CHUNK_DAMAGED);
}

TEST(a_search_passes_false_markers_and_finds_the_chunk_after_damage)
{
    SCOPED(buffer) struct buffer out = {0};
    add_chunk(&out, 0, "first");
    add_chunk(&out, 1, "a false \xd3SND marker in a payload that gets cut short");
    out.size -= 5;
    add_chunk(&out, 2, "last");
    uint32_t found = 0;
    for (size_t at = 0; at < out.size;) {
        struct chunk chunk;
        if (chunk_read((struct bytes){out.data + at, out.size - at}, &chunk) == CHUNK_WHOLE) {
            found |= 1U << chunk.sequence;
            at += CHUNK_HEADER_SIZE + chunk.payload.size;
        } else {
            at = chunk_find(buffer_bytes(&out), at + 1);
        }
    }
    assert_int_equal(found, 1 << 0 | 1 << 2);
    assert_int_equal(chunk_find(buffer_bytes(&out), out.size + 1), out.size);
}

TEST(a_payload_that_ends_inside_a_record_fails)
{
    struct reader payload = reader_of(BYTES(2, 1, 'a', 4, 3, 'b'));
    struct record record;
    assert_true(record_next(&payload, &record));
    assert_int_equal(record.tag, 2);
    assert_int_equal(record.body.left, 1);
    assert_false(record_next(&payload, &record));
    assert_true(payload.failed);
}

RUN_TESTS(cmocka_unit_test(a_chunk_returns_with_all_its_fields),
          cmocka_unit_test(every_prefix_of_a_chunk_is_incomplete),
          cmocka_unit_test(every_flipped_bit_is_damage),
          cmocka_unit_test(a_chunk_may_not_expand_beyond_the_limit),
          cmocka_unit_test(a_search_passes_false_markers_and_finds_the_chunk_after_damage),
          cmocka_unit_test(a_payload_that_ends_inside_a_record_fails))
