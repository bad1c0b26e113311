#include "capture/reader.h"
#include "capture/writer.h"
#include "support_scratch.h"
#include "support_stream.h"

#define PATH "capture.sondecap"

/* Each epoch has one sample in each of its chunks; the end has an epoch of its own. */
enum { EPOCHS = 3, CHUNKS_IN_EPOCH = 2, SAMPLES = EPOCHS * CHUNKS_IN_EPOCH };

struct capture {
    struct buffer bytes;
    u64_vector chunk_ends;
};

static void capture_cleanup(struct capture *capture)
{
    buffer_cleanup(&capture->bytes);
    vector_free(&capture->chunk_ends);
}

static struct capture write_capture(bool flushes_each_chunk)
{
    SCOPED(tape) struct tape tape;
    tape_open(&tape);
    struct thread *thread = tape_add_process(&tape, 7, "app");
    for (uint64_t time_ns = 0; time_ns < SAMPLES; time_ns++) {
        tape_sample(&tape, thread, time_ns, (struct stack){0});
        encoder_flush(tape.encoder);
        if ((time_ns + 1) % CHUNKS_IN_EPOCH == 0)
            encoder_end_epoch(tape.encoder, time_ns);
    }
    encoder_end_run(tape.encoder, SAMPLES, &(struct run_end){0});

    struct capture capture = {0};
    SCOPED(capture_writer) struct capture_writer *writer = NULL;
    assert_no_error(capture_writer_open(PATH, &writer));
    FOR_EACH (chunk, &tape.chunks) {
        assert_no_error(
            capture_writer_add(writer, buffer_bytes(&chunk->records), chunk->starts_epoch));
        if (flushes_each_chunk || chunk == vector_last(&tape.chunks))
            assert_no_error(capture_writer_flush(writer));
        vector_push(&capture.chunk_ends, capture_writer_size(writer));
    }
    assert_int_equal(tape.chunks.count, SAMPLES + 1);
    assert_no_error(file_read(PATH, &capture.bytes));
    assert_int_equal(capture.bytes.size, capture_writer_size(writer));
    return capture;
}

struct heard {
    unsigned samples; /* a bit for each */
    bool has_end;
    struct capture_health health;
};

static void on_sample(void *context, const struct decoded_thread *thread,
                      const struct address_space *kernel, const struct sample *sample)
{
    (void)kernel;
    assert_int_equal(thread->tid, 7);
    ((struct heard *)context)->samples |= 1U << sample->time_ns;
}

static void on_end(void *context, uint64_t time_ns, const struct run_end *end)
{
    (void)end;
    assert_int_equal(time_ns, SAMPLES);
    ((struct heard *)context)->has_end = true;
}

static const struct stream_listener listener = {.sample = on_sample, .end = on_end};

static struct heard read_back(struct bytes bytes)
{
    struct heard heard = {0};
    assert_no_error(file_replace(PATH, bytes));
    assert_no_error(capture_read(PATH, &listener, &heard, &heard.health));
    return heard;
}

/* The bits of the samples before this one. */
static unsigned before(size_t sample)
{
    return (1U << MIN(sample, SAMPLES)) - 1;
}

static size_t chunk_at(const struct capture *capture, size_t offset)
{
    size_t chunk = 0;
    while (capture->chunk_ends.items[chunk] <= offset)
        chunk++;
    return chunk;
}

TEST(chunks_are_joined_within_an_epoch_but_the_first_goes_out_at_once)
{
    SCOPED(capture) struct capture capture = write_capture(false);
    assert_true(capture.chunk_ends.items[0] > 0);
    struct heard heard = read_back(buffer_bytes(&capture.bytes));
    assert_int_equal(heard.samples, before(SAMPLES));
    assert_true(heard.has_end);
    assert_int_equal(heard.health.chunks, 1 + EPOCHS + 1);
    assert_int_equal(
        heard.health.damaged_bytes + heard.health.cut_bytes + heard.health.missing_chunks, 0);
}

TEST(a_capture_cut_at_any_byte_gives_its_whole_chunks)
{
    SCOPED(capture) struct capture capture = write_capture(true);
    for (size_t size = 0; size < capture.bytes.size; size++) {
        struct heard heard = read_back((struct bytes){capture.bytes.data, size});
        size_t whole = chunk_at(&capture, size);
        assert_int_equal(heard.samples, before(whole));
        assert_false(heard.has_end);
        assert_int_equal(heard.health.cut_bytes,
                         size - (whole ? capture.chunk_ends.items[whole - 1] : 0));
    }
}

TEST(a_flipped_bit_costs_the_rest_of_its_epoch_and_is_reported)
{
    SCOPED(capture) struct capture capture = write_capture(true);
    for (size_t offset = 0; offset < capture.bytes.size; offset++) {
        capture.bytes.data[offset] ^= (uint8_t)(1 << offset % 8);
        struct heard heard = read_back(buffer_bytes(&capture.bytes));
        size_t chunk = chunk_at(&capture, offset),
               next_epoch = (chunk / CHUNKS_IN_EPOCH + 1) * CHUNKS_IN_EPOCH;
        assert_int_equal(heard.samples, before(SAMPLES) - (before(next_epoch) - before(chunk)));
        assert_int_equal(heard.has_end, chunk < SAMPLES);
        assert_true(heard.health.damaged_bytes + heard.health.cut_bytes > 0);
        assert_true(capture_recognize(buffer_bytes(&capture.bytes)));
        capture.bytes.data[offset] ^= (uint8_t)(1 << offset % 8);
    }
}

TEST(a_capture_may_start_at_any_epoch)
{
    SCOPED(capture) struct capture capture = write_capture(true);
    buffer_consume(&capture.bytes, capture.chunk_ends.items[CHUNKS_IN_EPOCH - 1]);
    struct heard heard = read_back(buffer_bytes(&capture.bytes));
    assert_int_equal(heard.samples, before(SAMPLES) - before(CHUNKS_IN_EPOCH));
    assert_int_equal(heard.health.missing_chunks + heard.health.decoded.skipped_chunks, 0);
}

TEST(only_chunks_without_facts_say_so_and_skimming_still_hears_the_end)
{
    SCOPED(capture) struct capture capture = write_capture(true);
    SCOPED(capture_file) struct capture_file file;
    assert_no_error(capture_file_open(PATH, &file));
    assert_int_equal(file.epoch_ends.count, EPOCHS + 1);
    for (size_t i = 0; i < file.chunks.count; i++)
        assert_int_equal(file.chunks.items[i].flags,
                         i % CHUNKS_IN_EPOCH ? CHUNK_LACKS_FACTS : CHUNK_STARTS_EPOCH);
    struct heard heard = {0};
    assert_no_error(capture_file_skim(&file, &listener, &heard));
    assert_true(heard.has_end);
    assert_int_equal(heard.samples, 0);
}

TEST(an_unknown_codec_is_refused_by_number)
{
    SCOPED(buffer) struct buffer bytes = {0};
    chunk_write(&bytes,
                &(struct chunk){
                    .channel = CHANNEL_SAMPLES, .codec = 9, .raw_size = 1, .payload = BYTES(0)});
    assert_no_error(file_replace(PATH, buffer_bytes(&bytes)));
    struct heard heard = {0};
    assert_error_says(capture_read(PATH, &listener, &heard, &heard.health), "codec 9");
}

TEST(other_bytes_are_no_capture)
{
    assert_false(capture_recognize((struct bytes){0}));
    assert_false(capture_recognize(bytes_of_text("main;work 12\n")));
    assert_false(capture_recognize(bytes_of_text("a marker, \xd3SND, is not enough")));
}

TEST(a_capture_is_never_overwritten)
{
    write_text(PATH, "precious");
    struct capture_writer *writer = NULL;
    assert_error_says(capture_writer_open(PATH, &writer), "cannot create " PATH);
    assert_text(file_read_text(PATH), "precious");
}

RUN_TESTS(SCRATCH_TEST(chunks_are_joined_within_an_epoch_but_the_first_goes_out_at_once),
          SCRATCH_TEST(a_capture_cut_at_any_byte_gives_its_whole_chunks),
          SCRATCH_TEST(a_flipped_bit_costs_the_rest_of_its_epoch_and_is_reported),
          SCRATCH_TEST(a_capture_may_start_at_any_epoch),
          SCRATCH_TEST(only_chunks_without_facts_say_so_and_skimming_still_hears_the_end),
          SCRATCH_TEST(an_unknown_codec_is_refused_by_number),
          SCRATCH_TEST(other_bytes_are_no_capture), SCRATCH_TEST(a_capture_is_never_overwritten))
