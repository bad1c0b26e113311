#include "base/io.h"
#include "stream/link.h"
#include "stream/request.h"
#include "support_test.h"

#include <sys/socket.h>

struct pair {
    int fds[2];
    struct link near, far;
};

static struct pair pair_open(void)
{
    struct pair pair;
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, pair.fds), 0);
    link_open(&pair.near, pair.fds[0], pair.fds[0]);
    link_open(&pair.far, pair.fds[1], pair.fds[1]);
    return pair;
}

static void pair_cleanup(struct pair *pair)
{
    link_cleanup(&pair->near);
    link_cleanup(&pair->far);
    fd_cleanup(&pair->fds[0]);
    fd_cleanup(&pair->fds[1]);
}

static struct record receive(struct link *from, struct link *to)
{
    struct chunk chunk;
    bool found;
    assert_no_error(link_next(to, &chunk, &found));
    for (int tries = 0; !found && tries < 10000; tries++) {
        link_write(from);
        link_read(to);
        assert_no_error(link_next(to, &chunk, &found));
    }
    assert_true(found);
    struct reader payload = reader_of(chunk.payload);
    struct record record;
    assert_true(record_next(&payload, &record));
    return record;
}

TEST(the_most_urgent_channel_goes_first_and_each_keeps_its_order)
{
    SCOPED(pair) struct pair pair = pair_open();
    link_send(&pair.near, CHANNEL_FILES, MESSAGE_FILE_DATA, BYTES(4));
    link_send(&pair.near, CHANNEL_IO, MESSAGE_IO, BYTES(3));
    link_send(&pair.near, CHANNEL_FILES, MESSAGE_FILE_DATA, BYTES(5));
    link_send_chunk(&pair.near, CHANNEL_SAMPLES, 0, BYTES(2, 1, 2));
    link_send(&pair.near, CHANNEL_CONTROL, MESSAGE_COMMAND, BYTES(1));
    for (uint8_t place = 1; place <= 5; place++) {
        struct record record = receive(&pair.near, &pair.far);
        assert_int_equal(reader_u8(&record.body), place);
    }
    assert_int_equal(link_backlog(&pair.near), 0);
}

TEST(control_overtakes_the_queue_but_not_a_chunk_that_is_partly_written)
{
    enum { LARGE = 8 << 20 };
    SCOPED(pair) struct pair pair = pair_open();
    SCOPED(heap) uint8_t *large = xcalloc(LARGE, 1);
    link_send(&pair.near, CHANNEL_FILES, MESSAGE_FILE_DATA, (struct bytes){large, LARGE});
    link_send(&pair.near, CHANNEL_FILES, MESSAGE_FILE_END, (struct bytes){0});
    link_write(&pair.near);
    link_send(&pair.near, CHANNEL_CONTROL, MESSAGE_GOODBYE, (struct bytes){0});
    assert_int_equal(receive(&pair.near, &pair.far).body.left, LARGE);
    assert_int_equal(receive(&pair.near, &pair.far).tag, MESSAGE_GOODBYE);
    assert_int_equal(receive(&pair.near, &pair.far).tag, MESSAGE_FILE_END);
}

static size_t spend_all(struct link *link)
{
    size_t spent = 0;
    for (; link_has_credit(link, CHANNEL_FILES) && spent < 1 << 20; spent += LINK_PIECE_SIZE)
        link_spend(link, CHANNEL_FILES, LINK_PIECE_SIZE);
    return spent;
}

static void repay(struct pair *pair, size_t size)
{
    link_give_credit(&pair->far, CHANNEL_FILES, size);
    struct record credit = receive(&pair->far, &pair->near);
    assert_int_equal(credit.tag, MESSAGE_CREDIT);
    link_take_credit(&pair->near, &credit.body);
}

TEST(credit_runs_out_for_one_channel_and_returns_up_to_the_window)
{
    SCOPED(pair) struct pair pair = pair_open();
    assert_int_equal(spend_all(&pair.near), 256 << 10);
    assert_true(link_has_credit(&pair.near, CHANNEL_IO));
    repay(&pair, LINK_PIECE_SIZE);
    assert_int_equal(spend_all(&pair.near), LINK_PIECE_SIZE);
    repay(&pair, 1 << 30);
    assert_int_equal(spend_all(&pair.near), 256 << 10);
}

TEST(a_quiet_link_sends_a_heartbeat)
{
    SCOPED(pair) struct pair pair = pair_open();
    pair.near.spoke_ns -= NS_PER_SECOND;
    assert_int_equal(receive(&pair.near, &pair.far).tag, MESSAGE_HEARTBEAT);
}

static void assert_refused(struct bytes bytes)
{
    SCOPED(pair) struct pair pair = pair_open();
    assert_true(fd_write_all(pair.fds[0], bytes));
    link_read(&pair.far);
    struct chunk chunk;
    bool found;
    assert_error_says(link_next(&pair.far, &chunk, &found), "altered or lost bytes");
}

static void pass_time(struct link *link, uint64_t seconds)
{
    link->heard_ns -= seconds * NS_PER_SECOND;
    link->checked_ns -= seconds * NS_PER_SECOND;
}

TEST(silence_adds_up_only_while_this_side_listens)
{
    SCOPED(pair) struct pair pair = pair_open();
    pass_time(&pair.near, 20);
    assert_int_equal(link_silence_ns(&pair.near), NS_PER_SECOND);
    for (uint64_t seconds = 2; seconds < 5; seconds++) {
        pass_time(&pair.near, 1);
        assert_int_equal(link_silence_ns(&pair.near), seconds * NS_PER_SECOND);
    }
    link_send(&pair.far, CHANNEL_CONTROL, MESSAGE_HEARTBEAT, (struct bytes){0});
    receive(&pair.far, &pair.near);
    assert_in_range(link_silence_ns(&pair.near), 0, NS_PER_SECOND);
}

TEST(foreign_bytes_a_missing_chunk_and_an_unknown_channel_are_errors)
{
    assert_refused(bytes_of_text("Welcome to the board\r\n"));
    const struct chunk bad[] = {{.sequence = 1}, {.channel = CHANNEL_COUNT}};
    FOR_EACH_IN_ARRAY (chunk, bad) {
        SCOPED(buffer) struct buffer out = {0};
        chunk_write(&out, chunk);
        assert_refused(buffer_bytes(&out));
    }
}

TEST(last_words_are_read_before_the_link_closes)
{
    SCOPED(pair) struct pair pair = pair_open();
    link_send_text(&pair.near, MESSAGE_FAILED, "why");
    link_write(&pair.near);
    fd_cleanup(&pair.fds[0]);
    link_read(&pair.far);
    assert_false(pair.far.is_closed);
    link_read(&pair.far);
    assert_true(pair.far.is_closed);
    struct record record = receive(&pair.near, &pair.far);
    assert_text(reader_string(&record.body), "why");
}

TEST(a_request_keeps_empty_arguments_and_is_refused_when_cut)
{
    SCOPED(request) struct request sent, received = {0};
    request_set_defaults(&sent);
    sent.analysis = xstrdup("hotspots");
    string_list_add(&sent.arguments, "app");
    string_list_add(&sent.arguments, "");
    SCOPED(buffer) struct buffer out = {0};
    request_encode(&out, &sent);
    struct reader reader = reader_of(buffer_bytes(&out));
    assert_no_error(request_decode(&reader, &received));
    assert_text(string_list_quote(&received.arguments), "app ''");
    assert_int_equal(received.epoch_ns, sent.epoch_ns);
    assert_null(received.working_directory);
    for (size_t size = 0; size < out.size; size++) {
        reader = reader_of((struct bytes){out.data, size});
        assert_error_says(request_decode(&reader, &received), "malformed request");
    }
}

RUN_TESTS(cmocka_unit_test(the_most_urgent_channel_goes_first_and_each_keeps_its_order),
          cmocka_unit_test(control_overtakes_the_queue_but_not_a_chunk_that_is_partly_written),
          cmocka_unit_test(credit_runs_out_for_one_channel_and_returns_up_to_the_window),
          cmocka_unit_test(a_quiet_link_sends_a_heartbeat),
          cmocka_unit_test(silence_adds_up_only_while_this_side_listens),
          cmocka_unit_test(foreign_bytes_a_missing_chunk_and_an_unknown_channel_are_errors),
          cmocka_unit_test(last_words_are_read_before_the_link_closes),
          cmocka_unit_test(a_request_keeps_empty_arguments_and_is_refused_when_cut))
