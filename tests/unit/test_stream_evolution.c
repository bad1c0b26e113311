/* What this reader does with the streams of a later Sonde. */
#include "support_stream.h"

/* Feeds one sample of thread 1, and then these records. */
static struct error *feed_after_sample(struct transcript *transcript, const char *hex)
{
    SCOPED(tape) struct tape tape;
    tape_open(&tape);
    tape_sample(&tape, tape_add_process(&tape, 7, "app"), 1, (struct stack){0});
    encoder_flush(tape.encoder);
    struct buffer *records = &tape.chunks.items[0].records;
    buffer_hex(records, hex);
    transcript_open(transcript);
    return decoder_feed(transcript->decoder, buffer_bytes(records), true);
}

static void assert_refused(const char *hex, const char *words)
{
    SCOPED(transcript) struct transcript transcript;
    assert_error_says(feed_after_sample(&transcript, hex), words);
    assert_text(transcript_lines(&transcript, "sample"), "sample at 1 thread 1 e0=1000\n");
    assert_text(transcript_lines(&transcript, "interval"), "");
}

TEST(unknown_optional_records_are_skipped)
{
    SCOPED(transcript) struct transcript transcript;
    assert_no_error(feed_after_sample(&transcript, "06 01 ff  8080 01 02 ffff  0f 03 00 01 02"));
    assert_text(transcript_lines(&transcript, "sample"),
                "sample at 1 thread 1 e0=1000\nsample at 2 thread 1 e0=1000\n");
}

TEST(unknown_required_records_are_refused_by_type)
{
    assert_refused("c901 00", "records of type 100");
}

TEST(a_newer_version_is_refused_by_name_whatever_follows_its_producer)
{
    assert_refused("01 0a 02 07 736f6e64652039 ff", "stream format 2, written by sonde 9");
}

TEST(unknown_flags_are_refused_rather_than_misread)
{
    assert_refused("0f 04 40 01 00 00", "samples with flags");
    assert_refused("11 08 40 01 00 00 00 00 00 00", "intervals with flags");
    assert_refused("11 08 01 01 00 00 00 00 00 00", "intervals with flags");
}

TEST(unknown_snapshot_flags_ends_and_architectures_are_refused)
{
    assert_refused("0f 0a 10 01 00 8101 01 00 00 01 01", "stack snapshots");
    assert_refused("0f 09 10 01 00 31 01 00 00 01 01", "stack snapshots");
    assert_refused("0f 09 10 01 00 01 7f 00 00 01 01", "stack snapshots");
}

TEST(fields_added_at_the_end_of_any_record_are_ignored)
{
    SCOPED(tape) struct tape tape;
    tape_open(&tape);
    struct thread *thread = tape_add_process(&tape, 7, "app");
    const uint64_t pc = 0x1000;
    struct snapshot snapshot = {.arch = arch_by_id(ARCH_X86_64), .registers.pc = pc};
    struct stack stack = {.user = {&pc, 1}, .snapshot = &snapshot};
    tape_map(&tape, thread->process, "/app", pc, 0x1000);
    encoder_property(tape.encoder, "key", "value");
    encoder_notice(tape.encoder, "notice");
    tape_sample(&tape, thread, 1, stack);
    encoder_interval(tape.encoder, thread, &(struct interval){.stack = stack});
    encoder_count(tape.encoder, 2, &(struct event_count){0});
    encoder_loss(tape.encoder, 2, LOSS_RING_FULL, 1);
    encoder_end_thread(tape.encoder, thread, 3);
    encoder_end_run(tape.encoder, 4, &(struct run_end){0});
    SCOPED(heap) char *before = tape_lines(&tape, "");
    uint64_t types = 0;
    FOR_EACH (chunk, &tape.chunks) {
        SCOPED(buffer) struct buffer old = chunk->records;
        chunk->records = (struct buffer){0};
        struct reader payload = reader_of(buffer_bytes(&old));
        for (struct record record; record_next(&payload, &record);) {
            SCOPED(buffer) struct buffer body = {0};
            buffer_append(&body, reader_bytes(&record.body, record.body.left));
            buffer_string(&body, "a later field");
            record_write(&chunk->records, record.tag, buffer_bytes(&body));
            types |= UINT64_C(1) << record.tag / 2;
        }
    }
    assert_int_equal(types, (1 << 15) - 1);
    assert_text(tape_lines(&tape, ""), before);
}

RUN_TESTS(cmocka_unit_test(unknown_optional_records_are_skipped),
          cmocka_unit_test(unknown_required_records_are_refused_by_type),
          cmocka_unit_test(a_newer_version_is_refused_by_name_whatever_follows_its_producer),
          cmocka_unit_test(unknown_flags_are_refused_rather_than_misread),
          cmocka_unit_test(unknown_snapshot_flags_ends_and_architectures_are_refused),
          cmocka_unit_test(fields_added_at_the_end_of_any_record_are_ignored))
