#include "formats/perf_data_file.h"

#include <inttypes.h>
#include <zstd.h>

enum {
    RECORD_HEADER_SIZE = 8,
    PIPE_HEADER_SIZE = 16,
    HEADER_SIZE_WITH_FEATURES = 104,
    EXPANSION_STEP = 256 << 10,
    RECORD_SIZE_LIMIT = 256 << 20, /* simpleperf puts all of kallsyms into one */
    /* Each real record has a time of its own, which no compression gets into a bit. */
    RECORD_ALLOWANCE = 1 << 24,
    RECORDS_A_BYTE = 8,
};

struct perf_reader perf_file_reader(const struct perf_file *file, struct bytes bytes)
{
    return (struct perf_reader){reader_of(bytes), file->is_swapped};
}

struct bytes perf_file_section(struct perf_file *file, struct perf_reader *place)
{
    struct reader rest = reader_at(file->whole, perf_u64(place));
    uint64_t size = perf_u64(place);
    file->is_cut |= place->in.failed || size > rest.left;
    return reader_bytes(&rest, MIN(size, rest.left));
}

/* The bitmap is made of the recorder's longs, whose size shows only in which bits make sense. */
static void read_features(struct perf_file *file, struct perf_reader bitmap)
{
    struct perf_reader first = bitmap;
    size_t word_size = perf_u64(&first) >> FEATURE_HOSTNAME & 1 ? 8 : 4;
    struct perf_reader places = {
        reader_at(file->whole, (uint64_t)(file->data.data - file->whole.data) + file->data.size),
        file->is_swapped};
    for (size_t base = 0; base < FEATURE_LIMIT; base += 8 * word_size)
        for (uint64_t bits = perf_uint(&bitmap, word_size); bits; bits &= bits - 1)
            file->features[base + (size_t)__builtin_ctzll(bits)] = perf_file_section(file, &places);
}

struct error *perf_file_open(struct bytes bytes, struct perf_file *file)
{
    *file = (struct perf_file){.whole = bytes, .is_swapped = bytes.data[0] == '2'};
    struct perf_reader header = perf_file_reader(file, bytes);
    if (bytes_equal(reader_bytes(&header.in, 8), bytes_of_text("PERFFILE")))
        return error_new("it is in the format of perf before Linux 3.4; convert it with "
                         "'perf script', and import the text");
    uint64_t header_size = perf_u64(&header);
    if ((file->is_pipe = header_size == PIPE_HEADER_SIZE)) {
        file->data = reader_bytes(&header.in, header.in.left);
        return NULL;
    }
    file->attribute_size = perf_u64(&header);
    file->attributes = perf_file_section(file, &header);
    struct perf_reader data_place = perf_slice(&header, 2, 8), extent = data_place;
    struct reader rest = reader_at(bytes, perf_u64(&extent));
    if (header.in.failed || file->is_cut || rest.failed)
        return error_new("it is a perf.data file that is damaged or cut off within its header; "
                         "copy or record it again");
    file->is_unfinished = !perf_u64(&extent);
    file->data =
        file->is_unfinished ? reader_bytes(&rest, rest.left) : perf_file_section(file, &data_place);
    perf_slice(&header, 2, 8); /* a table of event types, which the features have replaced */
    if (!file->is_unfinished && !file->is_cut && header_size >= HEADER_SIZE_WITH_FEATURES)
        read_features(file, header);
    return NULL;
}

struct walk {
    const struct perf_file *file;
    perf_record_visitor *visit;
    void *context;
    ZSTD_DStream *stream; /* one for the whole file: a record may span compressed ones */
    struct buffer expanded, pieces;
    uint64_t expanded_count;
    bool is_broken; /* nothing tells where the next record starts */
};

/* False, with the input as it was, unless a whole record is next. */
static bool take_record(struct walk *walk, struct perf_reader *input, struct perf_record *record)
{
    struct perf_reader rest = *input;
    record->type = perf_u32(&rest);
    record->misc = (uint16_t)perf_uint(&rest, 2);
    uint64_t size = perf_uint(&rest, 2);
    if (record->type >= SIMPLEPERF_KERNEL_SYMBOLS && record->type <= SIMPLEPERF_LAST_KNOWN)
        size |= (uint64_t)record->misc << 16;
    if (rest.in.failed)
        return false;
    record->body = perf_slice(&rest, size - RECORD_HEADER_SIZE, 1);
    struct perf_reader body = record->body;
    uint64_t payload_size = record->type == PERF_AUXTRACE       ? perf_u64(&body)
                            : record->type == PERF_TRACING_DATA ? perf_u32(&body)
                                                                : 0;
    reader_bytes(&rest.in, payload_size);
    walk->is_broken |= size < RECORD_HEADER_SIZE;
    if (!rest.in.failed)
        *input = rest;
    return !rest.in.failed;
}

static void deliver(struct walk *walk, struct perf_record record)
{
    if (record.type == SIMPLEPERF_SPLIT) {
        buffer_append(&walk->pieces, reader_bytes(&record.body.in, record.body.in.left));
        walk->is_broken |= walk->pieces.size > RECORD_SIZE_LIMIT;
        return;
    }
    if (record.type == SIMPLEPERF_SPLIT_END) {
        struct perf_reader joined = perf_file_reader(walk->file, buffer_bytes(&walk->pieces));
        walk->pieces.size = 0;
        record.is_transient = true;
        if (!take_record(walk, &joined, &record))
            return;
    }
    walk->visit(walk->context, record);
}

static uint64_t record_limit(const struct perf_file *file)
{
    return RECORD_ALLOWANCE + RECORDS_A_BYTE * (uint64_t)file->whole.size;
}

static void expand(struct walk *walk, struct perf_record packed)
{
    if (packed.type == PERF_COMPRESSED2)
        packed.body = perf_slice(&packed.body, perf_u64(&packed.body), 1);
    if (!walk->stream)
        walk->stream = ZSTD_createDStream();
    walk->is_broken |= packed.body.in.failed || !walk->stream;
    ZSTD_inBuffer input = {packed.body.in.next, packed.body.in.left, 0};
    for (bool has_more = true; has_more && !walk->is_broken;) {
        ZSTD_outBuffer output = {buffer_room(&walk->expanded, EXPANSION_STEP), EXPANSION_STEP, 0};
        bool has_failed = ZSTD_isError(ZSTD_decompressStream(walk->stream, &output, &input));
        walk->expanded.size += output.pos;
        has_more = input.pos < input.size || output.pos == output.size;
        struct perf_reader records = perf_file_reader(walk->file, buffer_bytes(&walk->expanded));
        for (struct perf_record record = {.is_transient = true};
             take_record(walk, &records, &record); walk->expanded_count++)
            deliver(walk, record);
        buffer_consume(&walk->expanded, walk->expanded.size - records.in.left);
        walk->is_broken |= has_failed || walk->expanded.size > RECORD_SIZE_LIMIT ||
                           walk->expanded_count > record_limit(walk->file);
    }
}

static struct error *walk_section(struct walk walk, struct bytes section, uint64_t *unreadable)
{
    struct perf_reader input = perf_file_reader(walk.file, section);
    size_t left = input.in.left;
    for (struct perf_record record = {0}; !walk.is_broken && take_record(&walk, &input, &record);) {
        if (record.type == PERF_COMPRESSED || record.type == PERF_COMPRESSED2)
            expand(&walk, record);
        else
            deliver(&walk, record);
        left = walk.is_broken ? left : input.in.left;
    }
    *unreadable += left + walk.expanded.size + walk.pieces.size;
    ZSTD_freeDStream(walk.stream);
    buffer_cleanup(&walk.expanded);
    buffer_cleanup(&walk.pieces);
    if (walk.expanded_count <= record_limit(walk.file))
        return NULL;
    return error_new("its %zu bytes expand to more than %" PRIu64
                     " records, the limit for its size; record it again without -z",
                     walk.file->whole.size, record_limit(walk.file));
}

struct error *perf_file_walk(const struct perf_file *file, perf_record_visitor *visit,
                             void *context, uint64_t *unreadable)
{
    struct walk walk = {file, visit, .context = context};
    *unreadable = 0;
    TRY(walk_section(walk, file->features[FEATURE_SIMPLEPERF_MAPS], unreadable));
    return walk_section(walk, file->data, unreadable);
}
