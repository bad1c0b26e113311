/* A view as a gzipped profile.proto, with a sample for each stack, thread and task. */
#include "formats/exporters.h"
#include "formats/pprof_code.h"
#include "formats/pprof_fields.h"
#include "formats/protobuf.h"
#include "profile/lacks.h"
#include "query/hw_intake.h"

#include <inttypes.h>
#define ZLIB_CONST
#include <zlib.h>

struct writer {
    const struct view *view;
    struct buffer out;
    struct string_table strings;
    struct pprof_code code;
    u32_vector types; /* indexes of a cost */
};

static void writer_cleanup(struct writer *writer)
{
    buffer_cleanup(&writer->out);
    string_table_cleanup(&writer->strings);
    pprof_code_cleanup(&writer->code);
    vector_free(&writer->types);
}

static void put_string(struct writer *writer, uint32_t field, const char *text)
{
    protobuf_put_number(&writer->out, field, string_table_id(&writer->strings, text));
}

static const char *type_name(const struct view *view, size_t index)
{
    if (index == COST_SAMPLES)
        return PPROF_SAMPLES_TYPE;
    return index == view->time ? PPROF_CPU_TYPE : view_event(view, index)->name;
}

static void put_type(struct writer *writer, uint32_t field, size_t index)
{
    uint32_t unit = index == COST_SAMPLES ? UNIT_COUNT : view_event(writer->view, index)->unit;
    size_t begun = protobuf_begin(&writer->out, field);
    put_string(writer, PPROF_TYPE_NAME, type_name(writer->view, index));
    put_string(writer, PPROF_TYPE_UNIT,
               unit == UNIT_NANOSECONDS ? "nanoseconds"
               : unit == UNIT_BYTES     ? "bytes"
                                        : "count");
    protobuf_end(&writer->out, begun);
}

static void put_types(struct writer *writer)
{
    const struct view *view = writer->view;
    bool has_counts = !profile_lacks(view->profile, LACKS_SAMPLE_COUNTS), adds_counts = has_counts;
    FOR_EACH (event, &view->events)
        adds_counts &= !text_equal(event->name, PPROF_SAMPLES_TYPE);
    for (uint32_t index = adds_counts ? COST_SAMPLES : COST_FIRST_EVENT; index < view->costs.width;
         index++) {
        if (index == view->weight || view->total[index] || view_has_samples_of(view, index)) {
            vector_push(&writer->types, index);
            put_type(writer, PPROF_SAMPLE_TYPE, index);
        }
    }
    put_string(writer, PPROF_DEFAULT_TYPE, type_name(view, view->weight));
    put_type(writer, PPROF_PERIOD_TYPE, view->weight);
    if (has_counts && view->weight)
        protobuf_put_number(&writer->out, PPROF_PERIOD, view_event(view, view->weight)->period);
}

static void put_label(struct writer *writer, const char *key, uint32_t field, uint64_t value)
{
    if (!value)
        return;
    size_t begun = protobuf_begin(&writer->out, PPROF_SAMPLE_LABEL);
    put_string(writer, PPROF_LABEL_KEY, key);
    protobuf_put_number(&writer->out, field, value);
    protobuf_end(&writer->out, begun);
}

/* Servers make a series for each value of a text label, so the ids are numbers. */
static void put_labels(struct writer *writer, const struct tally *tally)
{
    const struct profile *profile = writer->view->profile;
    const struct profile_thread *thread = &profile->threads.items[tally->thread];
    const struct profile_process *process = &profile->processes.items[thread->process];
    const char *const texts[][2] = {{"host", profile_property(profile, "hostname")},
                                    {"process", process->name},
                                    {"thread", thread->name},
                                    {"task", tally->task ? tally->task : ""}};
    FOR_EACH_IN_ARRAY (label, texts)
        put_label(writer, (*label)[0], PPROF_LABEL_TEXT,
                  string_table_id(&writer->strings, (*label)[1]));
    put_label(writer, "pid", PPROF_LABEL_NUMBER, process->pid);
    put_label(writer, "tid", PPROF_LABEL_NUMBER, thread->tid);
}

/* Adds the cost of each tally to the row of the first that differs from it only in its CPU. */
static void merge_tallies(const struct view *view, struct costs *merged)
{
    SCOPED(hash_index) struct hash_index firsts = {0};
    FOR_EACH (tally, &view->tallies) {
        uint64_t hash =
            hash_pair((uint64_t)tally->stack << 32 | tally->thread, (uintptr_t)tally->task);
        size_t own = (size_t)(tally - view->tallies.items), row = own;
        FOR_EACH_MATCH (match, &firsts, hash) {
            const struct tally *first = &view->tallies.items[match.id];
            if (first->stack == tally->stack && first->thread == tally->thread &&
                first->task == tally->task)
                row = match.id;
        }
        if (row == own)
            hash_index_add(&firsts, hash, own);
        costs_add(merged, row, view_cost(view, tally));
    }
}

static void put_samples(struct writer *writer)
{
    const struct view *view = writer->view;
    SCOPED(costs) struct costs merged = view_new_costs(view);
    merge_tallies(view, &merged);
    SCOPED(vector) u64_vector numbers = {0};
    for (size_t row = 0; row < view->tallies.count; row++) {
        if (costs_is_zero(&merged, row))
            continue;
        size_t begun = protobuf_begin(&writer->out, PPROF_SAMPLE);
        pprof_code_list_stack(&writer->code, view->tallies.items[row].stack, &numbers);
        protobuf_put_packed(&writer->out, PPROF_SAMPLE_LOCATIONS, &numbers);
        numbers.count = 0;
        FOR_EACH (index, &writer->types)
            vector_push(&numbers, costs_row(&merged, row)[*index]);
        protobuf_put_packed(&writer->out, PPROF_SAMPLE_VALUES, &numbers);
        put_labels(writer, &view->tallies.items[row]);
        protobuf_end(&writer->out, begun);
    }
}

static void put_times(struct writer *writer)
{
    const struct profile *profile = writer->view->profile;
    const struct selection *selection = writer->view->selection;
    uint64_t from_ns = profile->run.start_ns, to_ns = profile->run.end_ns, started_ns;
    if (selection->has_time_range) {
        from_ns = MAX(from_ns, selection->from_ns);
        to_ns = MIN(to_ns, selection->to_ns);
    }
    if (text_to_u64(profile_property(profile, "start_time_ns"), &started_ns))
        protobuf_put_number(&writer->out, PPROF_TIME_NS, started_ns + from_ns);
    if (from_ns < to_ns)
        protobuf_put_number(&writer->out, PPROF_DURATION_NS, to_ns - from_ns);
}

static void put_comment(struct writer *writer, const char *start, const char *text)
{
    SCOPED(heap) char *comment = xasprintf("%s%s", start, text);
    if (*text)
        put_string(writer, PPROF_COMMENT, comment);
}

static void put_comments(struct writer *writer, const warning_list *warnings)
{
    put_comment(writer, PPROF_COMMAND_COMMENT, profile_property(writer->view->profile, "command"));
    SCOPED(string_list) string_list words = {0};
    selection_add_options(writer->view->selection, &words);
    SCOPED(heap) char *options = string_list_quote(&words);
    put_comment(writer, "exported with: ", options);
    const struct run_end *end = &writer->view->profile->run.end;
    SCOPED(heap) char *number = xasprintf("%" PRIu32, end->exit_value);
    if (end->exit_value)
        put_comment(writer,
                    end->exit_kind == EXIT_SIGNAL ? PPROF_SIGNAL_COMMENT : PPROF_EXIT_COMMENT,
                    number);
    if (!profile_is_complete(writer->view->profile))
        put_string(writer, PPROF_COMMENT, PPROF_PARTIAL_COMMENT);
    FOR_EACH (warning, warnings)
        if (!warning->is_minor)
            put_comment(writer, PPROF_WARNING_COMMENT, warning->lines.items[0]);
}

/* zlib's own gzip header has no time in it, so equal views give equal files. */
static struct error *write_gzip(FILE *out, struct bytes bytes)
{
    enum { GZIP_WINDOW_BITS = MAX_WBITS + 16, MEMORY_LEVEL = 8 };
    if (bytes.size > INT32_MAX)
        return error_new("the profile would exceed the 2 GiB that Protocol Buffers allow; export a "
                         "part, with --filter or --time-filter");
    z_stream stream = {.next_in = bytes.data, .avail_in = (uInt)bytes.size};
    int status = deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW_BITS,
                              MEMORY_LEVEL, Z_DEFAULT_STRATEGY);
    while (status == Z_OK) {
        uint8_t piece[1 << 16];
        stream.next_out = piece;
        stream.avail_out = sizeof piece;
        status = deflate(&stream, Z_FINISH);
        fwrite(piece, 1, sizeof piece - stream.avail_out, out);
    }
    deflateEnd(&stream);
    return status == Z_STREAM_END ? NULL : error_new("cannot compress: %s", zError(status));
}

struct error *pprof_write(FILE *out, const struct export_source *source)
{
    SCOPED(writer) struct writer writer = {.view = source->view};
    pprof_code_open(&writer.code, source->view, &writer.strings);
    put_types(&writer);
    put_samples(&writer);
    pprof_code_write(&writer.code, &writer.out);
    put_times(&writer);
    put_comments(&writer, source->warnings);
    protobuf_put_text(&writer.out, PPROF_STRING, "");
    FOR_EACH (text, &writer.strings.texts)
        protobuf_put_text(&writer.out, PPROF_STRING, *text);
    return write_gzip(out, buffer_bytes(&writer.out));
}
