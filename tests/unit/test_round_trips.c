/* Seeded random values come back as they went in. test_stream_round_trip.c has the samples. */
#include "base/io.h"
#include "profile/packing.h"
#include "stream/link.h"
#include "support_test.h"

#include <unistd.h>

/* Of any length, and often at the ends of its range. */
static uint64_t random_number(uint64_t *seed)
{
    uint64_t shift = random_below(seed, 64), bits = random_next(seed);
    return (random_below(seed, 4) ? bits : UINT64_MAX) >> shift;
}

static void random_bytes(uint64_t *seed, const char *alphabet, size_t most, struct buffer *out)
{
    out->size = 0;
    for (uint64_t left = random_below(seed, most); left; left--)
        buffer_u8(out, (uint8_t)alphabet[random_below(seed, strlen(alphabet))]);
}

static void fill_table(struct profile *profile, const struct table_schema *table, uint64_t *seed)
{
    SCOPED(buffer) struct buffer text = {0};
    struct rows rows = table_resize(profile, table, 1 + random_below(seed, 300));
    for (size_t at = 0; at < rows.count; at++) {
        uint8_t *row = rows.items + at * table->row_size;
        for (const struct column_schema *column = table->columns; column->name; column++) {
            random_bytes(seed, "ab\n\x80\xff", 200, &text);
            if (column->type == COLUMN_NUMBER)
                column_set(column, row, random_number(seed));
            else
                column_set_bytes(profile, column, row, buffer_bytes(&text));
        }
    }
}

TEST(every_table_comes_back_from_its_parts)
{
    uint64_t seed = 1;
    for (const struct table_schema *table = table_schemas; table->name; table++) {
        SCOPED(profile) struct profile *saved = profile_new(), *loaded = profile_new();
        fill_table(saved, table, &seed);
        SCOPED(part_list) part_list parts = table_pack(table, table_rows(saved, table));
        assert_true(table_unpack(loaded, table, &parts));
        struct rows before = table_rows(saved, table), after = table_rows(loaded, table);
        assert_int_equal(after.count, before.count);
        for (size_t at = 0; at < before.count * table->row_size; at += table->row_size)
            for (const struct column_schema *column = table->columns; column->name; column++)
                assert_true(column->type == COLUMN_NUMBER
                                ? column_get(column, after.items + at) ==
                                      column_get(column, before.items + at)
                                : bytes_equal(column_get_bytes(column, after.items + at),
                                              column_get_bytes(column, before.items + at)));
    }
}

TEST(chunks_cross_a_link_in_pieces_of_any_size)
{
    for (uint64_t seed = 0, round = 0; round < 4; round++) {
        int sent[2], received[2];
        assert_true(pipe(sent) == 0 && pipe(received) == 0);
        SCOPED(link) struct link sender, receiver;
        SCOPED(buffer) struct buffer payload = {0}, piece = {0};
        link_open(&sender, sent[0], sent[1]);
        link_open(&receiver, received[0], received[1]);
        if (round % 2)
            link_avoid_tildes(&sender);
        for (int left = 100; left; left--) {
            enum channel channel = (enum channel)random_below(&seed, CHANNEL_COUNT);
            random_bytes(&seed, "~}etn\xd3SND", 100, &payload);
            link_send_chunk(&sender, channel, 0, buffer_bytes(&payload));
            link_write(&sender);
            struct chunk chunk;
            for (bool found = false; !found; piece.size = 0) {
                assert_true(fd_read_some(sent[0], &piece, 1 + random_below(&seed, 9)) > 0);
                assert_true(fd_write_all(received[1], buffer_bytes(&piece)));
                link_read(&receiver);
                assert_no_error(link_next(&receiver, &chunk, &found));
            }
            assert_int_equal(chunk.channel, channel);
            assert_true(bytes_equal(chunk.payload, buffer_bytes(&payload)));
        }
        for (int end = 0; end < 2; end++) {
            close(sent[end]);
            close(received[end]);
        }
    }
}

RUN_TESTS(cmocka_unit_test(every_table_comes_back_from_its_parts),
          cmocka_unit_test(chunks_cross_a_link_in_pieces_of_any_size))
