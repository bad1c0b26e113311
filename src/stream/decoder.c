#include "stream/decoder.h"

#include "base/hash.h"
#include "base/text.h"
#include "base/version.h"
#include "stream/tasks.h"

#include <inttypes.h>

enum {
    STACK_FLAGS = HAS_KERNEL_CHAIN | HAS_USER_CHAIN | HAS_SNAPSHOT | HAS_CUT_CHAIN,
    SAMPLE_FLAGS = STACK_FLAGS | HAS_CPU | HAS_VALUES,
};

struct decoder {
    const struct stream_listener *listener;
    void *context;
    struct decoder_totals totals;
    bool in_epoch, skims;
    const char *newer_feature; /* what the record being read has that only a later Sonde knows */

    uint64_t time_ns;
    struct map processes, threads, modules; /* by id */
    u64_vector periods;                     /* by event */
    uint32_t clock_event;                   /* the first that samples time, plus one */

    VECTOR(struct event_value) values;
    u64_vector kernel_chain, user_chain;
    word_list scratch;
    struct snapshot snapshot;
};

#define TELL(decoder, what, ...)                                                                   \
    do {                                                                                           \
        if ((decoder)->listener->what && !body->failed)                                            \
            (decoder)->listener->what((decoder)->context, __VA_ARGS__);                            \
    } while (0)

struct decoder *decoder_new(const struct stream_listener *listener, void *context)
{
    struct decoder *decoder = xcalloc(1, sizeof *decoder);
    decoder->listener = listener;
    decoder->context = context;
    return decoder;
}

static void process_release(struct decoded_process *process)
{
    if (!process || --process->users)
        return;
    address_space_cleanup(&process->space);
    free(process->mapping_starts.items);
    free(process->name);
    free(process);
}

static void thread_free(struct decoded_thread *thread)
{
    if (!thread)
        return;
    process_release(thread->process);
    snapshot_history_cleanup(&thread->snapshot);
    free(thread->name);
    free(thread);
}

void decoder_note_gap(struct decoder *decoder)
{
    FOR_EACH_ENTRY (entry, &decoder->threads)
        thread_free(map_entry_pointer(entry));
    FOR_EACH_ENTRY (entry, &decoder->processes)
        process_release(map_entry_pointer(entry));
    map_cleanup(&decoder->threads);
    map_cleanup(&decoder->processes);
    map_cleanup(&decoder->modules);
    decoder->periods.count = 0;
    decoder->clock_event = 0;
    decoder->in_epoch = false;
}

void decoder_free(struct decoder *decoder)
{
    decoder_note_gap(decoder);
    vector_free(&decoder->periods);
    vector_free(&decoder->values);
    vector_free(&decoder->kernel_chain);
    vector_free(&decoder->user_chain);
    vector_free(&decoder->scratch);
    free(decoder);
}

const struct decoder_totals *decoder_totals(const struct decoder *decoder)
{
    return &decoder->totals;
}

void decoder_totals_add(struct decoder_totals *sum, const struct decoder_totals *later)
{
    sum->samples += later->samples;
    sum->clock_ns += later->clock_ns;
    sum->lacks_clock |= later->lacks_clock;
    sum->skipped_chunks += later->skipped_chunks;
    sum->malformed_records += later->malformed_records;
}

void decoder_skim(struct decoder *decoder)
{
    decoder->skims = true;
}

static bool is_fact(uint64_t tag)
{
    return tag != RECORD_SAMPLE && tag != RECORD_INTERVAL && tag != RECORD_MAPPING &&
           tag != RECORD_THREAD && tag != RECORD_THREAD_END && tag != RECORD_PROCESS &&
           tag != RECORD_PROCESS_END;
}

bool records_lack_facts(struct bytes records)
{
    struct reader payload = reader_of(records);
    for (struct record record; record_next(&payload, &record);)
        if (is_fact(record.tag))
            return false;
    return !payload.failed;
}

static struct decoded_process *process_for(struct decoder *decoder, uint32_t id)
{
    struct decoded_process *process = map_get_pointer(&decoder->processes, id);
    if (!process) {
        process = xcalloc(1, sizeof *process);
        process->id = id;
        process->name = xstrdup("");
        process->users = 1;
        map_put_pointer(&decoder->processes, id, process);
    }
    return process;
}

static struct error *read_header(struct decoder *decoder, struct reader *body)
{
    uint64_t version = reader_varint(body);
    SCOPED(heap) char *producer = reader_string(body);
    if (version > STREAM_VERSION)
        return error_new("it has stream format %" PRIu64
                         ", written by %s, and this is sonde " SONDE_VERSION
                         ", which reads up to format %d; upgrade Sonde",
                         version, producer, STREAM_VERSION);
    SCOPED(heap) char *os = reader_string(body);
    SCOPED(heap) char *clock = reader_string(body);
    SCOPED(heap) char *byte_order = reader_string(body);
    uint64_t number = reader_varint(body);
    decoder_note_gap(decoder);
    decoder->time_ns = reader_varint(body);
    decoder->in_epoch = true;
    if (!version)
        reader_fail(body);
    TELL(decoder, epoch, number, decoder->time_ns);
    TELL(decoder, property, "producer", producer);
    TELL(decoder, property, "os", os);
    TELL(decoder, property, "clock", clock);
    TELL(decoder, property, "byte_order", byte_order);
    return NULL;
}

static void read_property(struct decoder *decoder, struct reader *body)
{
    SCOPED(heap) char *key = reader_string(body);
    SCOPED(heap) char *value = reader_string(body);
    TELL(decoder, property, key, value);
}

static void read_notice(struct decoder *decoder, struct reader *body)
{
    SCOPED(heap) char *text = reader_string(body);
    TELL(decoder, notice, text);
}

static void read_event(struct decoder *decoder, struct reader *body)
{
    uint32_t id = reader_varint32(body);
    SCOPED(heap) char *name = reader_string(body);
    struct event_info event = {.name = name};
    event.unit = reader_varint32(body);
    event.flags = reader_varint32(body);
    event.period = reader_varint(body);
    if (id != decoder->periods.count)
        reader_fail(body);
    if (!decoder->clock_event && event.unit == UNIT_NANOSECONDS && event.period)
        decoder->clock_event = id + 1;
    decoder->totals.lacks_clock = !decoder->clock_event;
    vector_push(&decoder->periods, event.period);
    TELL(decoder, event, id, &event);
}

static void read_module(struct decoder *decoder, struct reader *body)
{
    uint32_t id = reader_varint32(body);
    SCOPED(module_info) struct module_info module;
    module_info_decode(body, &module);
    map_put(&decoder->modules, id, 1);
    TELL(decoder, module, id, &module);
}

static void read_process(struct decoder *decoder, struct reader *body)
{
    struct decoded_process *process = process_for(decoder, reader_varint32(body));
    process->pid = reader_varint32(body);
    free(process->name);
    process->name = reader_string(body);
}

static void read_process_end(struct decoder *decoder, struct reader *body)
{
    uint32_t id = reader_varint32(body);
    process_release(map_get_pointer(&decoder->processes, id));
    map_put(&decoder->processes, id, 0);
}

static void read_thread(struct decoder *decoder, struct reader *body)
{
    uint32_t id = reader_varint32(body);
    struct decoded_process *process = map_get_pointer(&decoder->processes, reader_varint32(body));
    if (!id || !process) {
        reader_fail(body);
        return;
    }
    struct decoded_thread *thread = map_get_pointer(&decoder->threads, id);
    if (!thread) {
        thread = xcalloc(1, sizeof *thread);
        thread->id = id;
        map_put_pointer(&decoder->threads, id, thread);
    }
    process->users++;
    process_release(thread->process);
    thread->process = process;
    thread->tid = reader_varint32(body);
    free(thread->name);
    thread->name = reader_string(body);
    thread->start_ns = reader_varint(body);
    TELL(decoder, thread, thread);
}

static void read_thread_end(struct decoder *decoder, struct reader *body)
{
    uint32_t id = reader_varint32(body);
    uint64_t time_ns = reader_varint(body);
    thread_free(map_get_pointer(&decoder->threads, id));
    map_put(&decoder->threads, id, 0);
    TELL(decoder, thread_end, id, time_ns);
}

static void read_mapping(struct decoder *decoder, struct reader *body)
{
    struct decoded_process *process = map_get_pointer(&decoder->processes, reader_varint32(body));
    struct mapping mapping = {.module = reader_varint32(body)};
    mapping.start = reader_varint(body);
    mapping.end = mapping.start + reader_varint(body);
    mapping.file_offset = reader_varint(body);
    if (!process || !map_get(&decoder->modules, mapping.module)) {
        reader_fail(body);
        return;
    }
    vector_push(&process->mapping_starts, mapping.start);
    address_space_insert(&process->space, mapping);
}

static void refuse(struct decoder *decoder, struct reader *body, const char *feature)
{
    decoder->newer_feature = feature;
    reader_fail(body);
}

/* A flag may move every field after it, so none can be ignored. */
static uint64_t read_flags(struct decoder *decoder, struct reader *body, uint64_t known,
                           const char *feature)
{
    uint64_t flags = reader_varint(body);
    if (flags & ~known)
        refuse(decoder, body, feature);
    return flags;
}

static struct stack read_stack(struct decoder *decoder, struct reader *body, uint64_t flags,
                               struct decoded_thread *thread)
{
    struct stack stack = {.is_cut = flags & HAS_CUT_CHAIN};
    const u64_vector *starts = &thread->process->mapping_starts;
    if (flags & HAS_KERNEL_CHAIN)
        stack.kernel = chain_decode(body, &process_for(decoder, KERNEL_PROCESS_ID)->mapping_starts,
                                    &decoder->scratch, &decoder->kernel_chain);
    if (flags & HAS_USER_CHAIN)
        stack.user = chain_decode(body, starts, &decoder->scratch, &decoder->user_chain);
    if (flags & HAS_SNAPSHOT) {
        if (snapshot_is_newer(*body))
            refuse(decoder, body, "stack snapshots of a kind or an architecture");
        snapshot_decode(body, starts, &thread->snapshot, &decoder->scratch, &decoder->snapshot);
        stack.snapshot = &decoder->snapshot;
    }
    return stack;
}

static uint32_t read_event_id(struct decoder *decoder, struct reader *body)
{
    uint32_t event = reader_varint32(body);
    if (event >= decoder->periods.count)
        reader_fail(body);
    return event;
}

static void read_values(struct decoder *decoder, struct reader *body, uint64_t flags)
{
    decoder->values.count = 0;
    if (!(flags & HAS_VALUES)) {
        vector_push(&decoder->values, (struct event_value){0, decoder->periods.items[0]});
        return;
    }
    vector_resize(&decoder->values, reader_count(body));
    FOR_EACH (value, &decoder->values) {
        value->event = read_event_id(decoder, body);
        value->value = reader_varint(body);
    }
}

static bool wants_stacks(const struct decoder *decoder)
{
    return decoder->listener->sample || decoder->listener->interval;
}

static void read_sample(struct decoder *decoder, struct reader *body)
{
    uint64_t flags = read_flags(decoder, body, SAMPLE_FLAGS, "samples with flags");
    struct decoded_thread *thread = map_get_pointer(&decoder->threads, reader_varint(body));
    if (!thread || !decoder->periods.count) {
        reader_fail(body);
        return;
    }
    struct sample sample = {.time_ns = decoder->time_ns += reader_delta(body)};
    sample.cpu = flags & HAS_CPU ? reader_varint32(body) : CPU_UNKNOWN;
    read_values(decoder, body, flags);
    FOR_EACH (value, &decoder->values)
        if (value->event + 1 == decoder->clock_event && !body->failed)
            decoder->totals.clock_ns += value->value;
    if (wants_stacks(decoder)) {
        sample.values = decoder->values.items;
        sample.value_count = decoder->values.count;
        sample.stack = read_stack(decoder, body, flags, thread);
        TELL(decoder, sample, thread, &process_for(decoder, KERNEL_PROCESS_ID)->space, &sample);
    }
    decoder->totals.samples += !body->failed;
}

/* Fields that the body ends before are zero. */
static void read_switch_fields(struct reader *body, struct interval *interval)
{
    uint64_t fields[5] = {0};
    bool is_off_cpu = interval->kind == INTERVAL_WAIT || interval->kind == INTERVAL_PREEMPTED;
    size_t count = is_off_cpu ? 4 : interval->kind == INTERVAL_SWITCH ? 5 : 0;
    for (size_t i = 0; i < count && body->left; i++)
        fields[i] = reader_varint(body);
    if (is_off_cpu)
        interval->off_cpu = (struct off_cpu){(uint32_t)fields[0], fields[1], fields[2], fields[3]};
    else
        interval->call =
            (struct system_call){(uint32_t)fields[0], fields[1], {fields[2], fields[3], fields[4]}};
}

static void read_interval(struct decoder *decoder, struct reader *body)
{
    uint64_t flags = read_flags(decoder, body, STACK_FLAGS, "intervals with flags");
    if (!wants_stacks(decoder))
        return;
    uint64_t thread_id = reader_varint(body);
    struct decoded_thread *thread = map_get_pointer(&decoder->threads, thread_id);
    struct interval interval = {.start_ns = decoder->time_ns += reader_delta(body)};
    interval.kind = reader_varint32(body);
    interval.duration_ns = reader_varint(body);
    SCOPED(heap) char *name = reader_string(body);
    interval.name = name;
    interval.object = reader_varint(body);
    if (thread)
        interval.stack = read_stack(decoder, body, flags, thread);
    else if (thread_id || flags)
        reader_fail(body);
    read_switch_fields(body, &interval);
    TELL(decoder, interval, thread, &process_for(decoder, KERNEL_PROCESS_ID)->space, &interval);
}

static void read_count(struct decoder *decoder, struct reader *body)
{
    uint64_t time_ns = reader_varint(body);
    struct event_count count = {.event = read_event_id(decoder, body)};
    count.value = reader_varint(body);
    count.enabled_ns = reader_varint(body);
    count.running_ns = reader_varint(body);
    TELL(decoder, count, time_ns, &count);
}

static void read_loss(struct decoder *decoder, struct reader *body)
{
    uint64_t time_ns = reader_varint(body);
    uint32_t cause = reader_varint32(body);
    uint64_t count = reader_varint(body);
    TELL(decoder, loss, time_ns, cause, count);
}

static void read_end(struct decoder *decoder, struct reader *body)
{
    uint64_t time_ns = reader_varint(body);
    struct run_end end = run_end_decode(body);
    TELL(decoder, end, time_ns, &end);
}

static void read_code_file(struct decoder *decoder, struct reader *body)
{
    struct code_piece piece;
    struct bytes bytes = code_piece_decode(body, &piece);
    TELL(decoder, code_file, &piece, bytes);
}

static void read_module_name(struct decoder *decoder, struct reader *body)
{
    struct module_name name = module_name_decode(body);
    TELL(decoder, module_name, &name);
    free(name.name);
}

static struct error *read_record(struct decoder *decoder, struct record *record)
{
    static void (*const readers[])(struct decoder *, struct reader *) = {
        [RECORD_PROPERTY] = read_property,
        [RECORD_EVENT] = read_event,
        [RECORD_MODULE] = read_module,
        [RECORD_PROCESS] = read_process,
        [RECORD_THREAD] = read_thread,
        [RECORD_MAPPING] = read_mapping,
        [RECORD_SAMPLE] = read_sample,
        [RECORD_INTERVAL] = read_interval,
        [RECORD_THREAD_END] = read_thread_end,
        [RECORD_COUNT] = read_count,
        [RECORD_LOSS] = read_loss,
        [RECORD_NOTICE] = read_notice,
        [RECORD_END] = read_end,
        [RECORD_PROCESS_END] = read_process_end,
        [RECORD_CODE_FILE] = read_code_file,
        [RECORD_MODULE_NAME] = read_module_name,
    };
    if (record->tag == RECORD_HEADER)
        return read_header(decoder, &record->body);
    if (!decoder->in_epoch)
        reader_fail(&record->body);
    else if (decoder->skims && !is_fact(record->tag))
        return NULL;
    else if (record->tag < COUNT_OF(readers) && readers[record->tag])
        readers[record->tag](decoder, &record->body);
    else if (record->tag & 1)
        return error_new("it has records of type %" PRIu64 ", which sonde " SONDE_VERSION
                         " does not know and may not skip; upgrade Sonde",
                         record->tag >> 1);
    if (decoder->newer_feature)
        return error_new("it has %s that sonde " SONDE_VERSION " does not know; upgrade Sonde",
                         TAKE(decoder->newer_feature));
    return NULL;
}

struct error *decoder_feed(struct decoder *decoder, struct bytes records, bool starts_epoch)
{
    if (!decoder->in_epoch && !starts_epoch) {
        decoder->totals.skipped_chunks++;
        return NULL;
    }
    if (starts_epoch)
        decoder_note_gap(decoder);
    struct reader payload = reader_of(records);
    for (struct record record; record_next(&payload, &record);) {
        TRY(read_record(decoder, &record));
        if (record.body.failed)
            reader_fail(&payload);
    }
    if (payload.failed) {
        decoder->totals.malformed_records++;
        decoder_note_gap(decoder);
    }
    return NULL;
}
