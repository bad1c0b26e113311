/* The samples channel, and the files that are made of chunks. */
#include "fuzz.h"

#include "formats/archive.h"
#include "os/file.h"
#include "stream/decoder.h"

/* The unwinder searches these words, and relies on their order. */
static void check_stack(const struct stack *stack)
{
    const struct snapshot *snapshot = stack->snapshot;
    if (!snapshot)
        return;
    FOR_EACH (word, snapshot->words)
        require(word->address - snapshot->start < snapshot->size &&
                    (word == snapshot->words->items || word[-1].address < word->address),
                "a snapshot's words lie in it, in order");
}

static void hear_sample(void *context, const struct decoded_thread *thread,
                        const struct address_space *kernel, const struct sample *sample)
{
    (void)context, (void)thread, (void)kernel;
    check_stack(&sample->stack);
}

static void hear_interval(void *context, const struct decoded_thread *thread,
                          const struct address_space *kernel, const struct interval *interval)
{
    (void)context, (void)thread, (void)kernel;
    check_stack(&interval->stack);
}

static bool run_stream(struct bytes input)
{
    static const struct stream_listener listener = {.sample = hear_sample,
                                                    .interval = hear_interval};
    SCOPED(decoder) struct decoder *decoder = decoder_new(&listener, NULL);
    for (struct reader rest = reader_of(input), piece; piece_next(&rest, &piece);) {
        bool starts_epoch = reader_u8(&piece) >= CHANNEL_COUNT;
        if (!succeeded(decoder_feed(decoder, reader_bytes(&piece, piece.left), starts_epoch)))
            return false;
    }
    return decoder_totals(decoder)->samples && !decoder_totals(decoder)->malformed_records;
}

static void add_fixture(input_list *seeds, const char *name)
{
    SCOPED(buffer) struct buffer file = {0};
    read_fixture(name, &file);
    chunks_unseal(buffer_bytes(&file), input_add(seeds, (struct bytes){0}));
}

static void seed_capture(input_list *seeds)
{
    specimen_capture(input_add(seeds, (struct bytes){0}), "threading");
    add_fixture(seeds, "result/" CAPTURE_NAME);
}

static bool run_chunks(struct bytes input)
{
    SCOPED(buffer) struct buffer file = {0};
    chunks_seal(input, &file);
    return use_file(buffer_bytes(&file), input);
}

static void seed_standalone(input_list *seeds)
{
    add_fixture(seeds, "standalone");
}

static bool run_archive(struct bytes input)
{
    SCOPED(buffer) struct buffer file = {0};
    chunks_seal(input, &file);
    bool is_whole = archive_recognize(buffer_bytes(&file)) &&
                    succeeded(archive_unpack(buffer_bytes(&file), "unpacked"));
    SCOPED(string_list) string_list names = {0};
    directory_names(".", &names);
    FOR_EACH (name, &names)
        require(text_has_word("unpacked sonde", *name),
                "only the result and the cache are written");
    return is_whole && use_result("unpacked", input);
}

/* In the stored archive, SQLite's pages would take nearly all mutations. */
static void seed_archive(input_list *seeds)
{
    static const char *const names[] = {MANIFEST_NAME, CAPTURE_NAME};
    SCOPED(buffer) struct buffer records = {0}, body = {0};
    record_write(&records, ARCHIVE_HEADER, bytes_of_text("\1"));
    FOR_EACH_IN_ARRAY (name, names) {
        SCOPED(heap) char *path = path_join("result", *name);
        body.size = 0;
        buffer_varint(&body, ARCHIVED_RESULT_FILE);
        buffer_string(&body, *name);
        buffer_varint(&body, IDENTITY_NONE);
        buffer_string(&body, "");
        record_write(&records, ARCHIVE_ENTRY, buffer_bytes(&body));
        body.size = 0;
        read_fixture(path, &body);
        record_write(&records, ARCHIVE_DATA, buffer_bytes(&body));
    }
    record_write(&records, ARCHIVE_END, (struct bytes){0});
    chunk_piece_add(input_add(seeds, (struct bytes){0}), CHANNEL_FILES, false,
                    buffer_bytes(&records));
    add_fixture(seeds, "archive");
}

const struct fuzz_target stream_targets[] = {
    {"archive", run_archive, seed_archive, 30},
    {"standalone", run_chunks, seed_standalone, 20},
    {"stream", run_stream, seed_capture, 600},
    {"capture", run_chunks, seed_capture, 60},
    {0},
};
