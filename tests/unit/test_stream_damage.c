#include "support_stream.h"

enum { EPOCHS = 3, CHUNKS_IN_EPOCH = 4, CHUNKS = EPOCHS * CHUNKS_IN_EPOCH };

/* A sample in each chunk, each coded against the one before. */
static void record_run(struct tape *tape)
{
    tape_open(tape);
    struct thread *thread = tape_add_process(tape, 7, "app");
    tape_map(tape, thread->process, "/app", 0x10000, 0x1000);
    tape_map(tape, thread->process, "/lib", 0xffff80000000, 0x1000);
    tape_map(tape, &encoder_tasks(tape->encoder)->kernel, "vmlinux", 0xffff800000000000, 0x1000);
    uint64_t words[] = {0, 0x70000020, 0x10020, 42, 0x2dffff80000010, 0x70000003, 0x10030};
    struct snapshot snapshot = {.arch = arch_by_id(ARCH_AARCH64), .start = 0x70000000};
    snapshot.memory = (const uint8_t *)words;
    snapshot.size = sizeof words;
    registers_set(&snapshot.registers, 31, snapshot.start);
    for (uint64_t i = 0; i < CHUNKS; i++) {
        uint64_t kernel_pc = 0xffff800000000000 + i;
        words[i % 4] = snapshot.registers.pc = 0x10000 + i;
        struct stack stack = {.kernel = {&kernel_pc, 1}, .snapshot = &snapshot};
        tape_sample(tape, thread, i * 10, stack);
        encoder_interval(tape->encoder, thread,
                         &(struct interval){.kind = INTERVAL_WAIT, i * 10, 5, "read", 1, stack});
        encoder_count(tape->encoder, i * 10, &(struct event_count){0, 1, 1, 1});
        encoder_flush(tape->encoder);
        if (i % CHUNKS_IN_EPOCH == CHUNKS_IN_EPOCH - 1)
            encoder_end_epoch(tape->encoder, i * 10);
    }
    assert_int_equal(tape->chunks.count, CHUNKS);
}

/* The samples of the undamaged run, without those of chunks `first` to `past`. */
static char *samples_without(struct tape *tape, size_t first, size_t past)
{
    SCOPED(heap) char *all = tape_lines(tape, "sample");
    SCOPED(string_list) string_list lines = {0};
    string_list_split(&lines, all, "\n");
    assert_int_equal(lines.count, CHUNKS);
    struct buffer out = {0};
    for (size_t i = 0; i < lines.count; i++)
        if (i < first || i >= past)
            buffer_printf(&out, "%s\n", lines.items[i]);
    return buffer_take_text(&out);
}

static size_t epoch_end(size_t chunk)
{
    return (chunk / CHUNKS_IN_EPOCH + 1) * CHUNKS_IN_EPOCH;
}

TEST(each_epoch_decodes_alone)
{
    SCOPED(tape) struct tape tape;
    record_run(&tape);
    SCOPED(buffer) struct buffer apart = {0};
    for (size_t first = 0; first < CHUNKS; first = epoch_end(first)) {
        SCOPED(transcript) struct transcript transcript;
        transcript_open(&transcript);
        for (size_t i = first; i < epoch_end(first); i++)
            transcript_play(&transcript, &tape.chunks.items[i]);
        assert_int_equal(decoder_totals(transcript.decoder)->samples, CHUNKS_IN_EPOCH);
        buffer_append(&apart, buffer_bytes(&transcript.text));
    }
    assert_text(tape_lines(&tape, ""), buffer_text(&apart));
}

static void check_loss_of_each_chunk(bool is_malformed)
{
    SCOPED(tape) struct tape tape;
    record_run(&tape);
    for (size_t lost = 0; lost < CHUNKS; lost++) {
        SCOPED(transcript) struct transcript transcript;
        transcript_open(&transcript);
        for (size_t i = 0; i < CHUNKS; i++) {
            const struct taped_chunk *chunk = &tape.chunks.items[i];
            if (i != lost)
                transcript_play(&transcript, chunk);
            else if (is_malformed)
                assert_no_error(decoder_feed(transcript.decoder, BYTES(RECORD_SAMPLE, 3, 0, 99, 0),
                                             chunk->starts_epoch));
            else
                decoder_note_gap(transcript.decoder);
        }
        SCOPED(heap) char *expected = samples_without(&tape, lost, epoch_end(lost));
        assert_text(transcript_lines(&transcript, "sample"), expected);
        const struct decoder_totals *totals = decoder_totals(transcript.decoder);
        assert_int_equal(totals->skipped_chunks, epoch_end(lost) - lost - 1);
        assert_int_equal(totals->malformed_records, is_malformed);
    }
}

TEST(a_gap_costs_only_the_rest_of_its_epoch)
{
    check_loss_of_each_chunk(false);
}

TEST(a_malformed_record_costs_only_the_rest_of_its_epoch)
{
    check_loss_of_each_chunk(true);
}

TEST(an_epoch_without_a_header_does_not_borrow_from_the_one_before)
{
    SCOPED(tape) struct tape tape;
    record_run(&tape);
    SCOPED(transcript) struct transcript transcript;
    transcript_open(&transcript);
    tape.chunks.items[1].starts_epoch = true;
    transcript_play(&transcript, &tape.chunks.items[0]);
    transcript_play(&transcript, &tape.chunks.items[1]);
    assert_int_equal(decoder_totals(transcript.decoder)->samples, 1);
    assert_int_equal(decoder_totals(transcript.decoder)->malformed_records, 1);
}

TEST(words_cannot_wrap_around_the_top_of_memory)
{
    SCOPED(vector) word_list words = {0};
    struct word_layout layout = {.start = UINT64_MAX - 7, .end = UINT64_MAX, .word_size = 8};
    struct reader two_raw_words = reader_of(BYTES(7, 2, 7, 2, 1));
    words_decode(&two_raw_words, &layout, &(word_list){0}, &(u64_vector){0}, &words);
    assert_true(two_raw_words.failed);
}

/* What an unwinder relies on, whatever the stream says. */
static void check_shape(void *context, const struct decoded_thread *thread,
                        const struct address_space *kernel, const struct sample *sample)
{
    (void)context, (void)thread, (void)kernel;
    const struct snapshot *snapshot = sample->stack.snapshot;
    if (!snapshot)
        return;
    assert_non_null(snapshot->arch);
    assert_true(snapshot->end <= SNAPSHOT_STACK_END);
    FOR_EACH (word, snapshot->words) {
        assert_true(word->address - snapshot->start < snapshot->size);
        assert_true(word == snapshot->words->items || word[-1].address < word->address);
    }
}

TEST(mutated_payloads_give_well_formed_samples_and_spare_the_next_epoch)
{
    static const struct stream_listener listener = {.sample = check_shape};
    SCOPED(tape) struct tape tape;
    record_run(&tape);
    uint64_t seed = 1, malformed = 0;
    for (int round = 0; round < 30000; round++) {
        SCOPED(decoder) struct decoder *decoder = decoder_new(&listener, NULL);
        size_t victim = (size_t)random_below(&seed, CHUNKS_IN_EPOCH);
        for (size_t i = 0; i < CHUNKS_IN_EPOCH; i++) {
            struct bytes records = buffer_bytes(&tape.chunks.items[i].records);
            /* A copy of the exact size lets the sanitizer see a read past the end. */
            SCOPED(heap) uint8_t *copy = xmemcopy(records.data, records.size);
            for (int change = 0; i == victim && change <= round % 3; change++) {
                uint64_t noise = random_next(&seed);
                copy[random_below(&seed, records.size)] ^=
                    (uint8_t)(round % 2 ? noise : 1U << noise % 8);
            }
            struct error *error = decoder_feed(decoder, (struct bytes){copy, records.size}, i == 0);
            if (error) {
                assert_error_says(error, "upgrade Sonde");
                break;
            }
        }
        struct decoder_totals before = *decoder_totals(decoder);
        malformed += before.malformed_records;
        assert_no_error(
            decoder_feed(decoder, buffer_bytes(&tape.chunks.items[CHUNKS_IN_EPOCH].records), true));
        assert_int_equal(decoder_totals(decoder)->samples, before.samples + 1);
    }
    assert_true(malformed > 1000);
}

RUN_TESTS(cmocka_unit_test(each_epoch_decodes_alone),
          cmocka_unit_test(a_gap_costs_only_the_rest_of_its_epoch),
          cmocka_unit_test(a_malformed_record_costs_only_the_rest_of_its_epoch),
          cmocka_unit_test(an_epoch_without_a_header_does_not_borrow_from_the_one_before),
          cmocka_unit_test(words_cannot_wrap_around_the_top_of_memory),
          cmocka_unit_test(mutated_payloads_give_well_formed_samples_and_spare_the_next_epoch))
