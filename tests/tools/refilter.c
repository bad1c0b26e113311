/*
 * refilter IN.sondecap OUT.sondecap
 *
 * Writes a capture that was taken with --knob stack-filter=false again, with the filter on, so
 * that a test can compare the stacks of the very same samples.
 */
#include "base/io.h"
#include "base/text.h"
#include "stream/decoder.h"
#include "stream/encoder.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <zstd.h>

struct copy {
    struct encoder *encoder;
    char os[64], clock[64]; /* the encoder reads them only when it opens an epoch */
    string_list properties; /* KEY=VALUE, since every epoch repeats them */
    uint32_t event_count;
    struct map modules; /* the old id to the new one plus 1 */
    struct map threads; /* by id */
    struct buffer memory, out;
    uint32_t sequence;
    uint64_t filtered_before, filtered_now;
};

static void copy_cleanup(struct copy *copy)
{
    encoder_free(copy->encoder);
    string_list_cleanup(&copy->properties);
    map_cleanup(&copy->modules);
    map_cleanup(&copy->threads);
    buffer_cleanup(&copy->memory);
    buffer_cleanup(&copy->out);
}

static struct encoder *encoder_of(void *context)
{
    return ((struct copy *)context)->encoder;
}

static void write_chunk(void *context, struct bytes records, bool starts_epoch)
{
    struct copy *copy = context;
    chunk_write(&copy->out, &(struct chunk){.channel = CHANNEL_SAMPLES,
                                            .flags = starts_epoch ? CHUNK_STARTS_EPOCH : 0,
                                            .sequence = copy->sequence++,
                                            .payload = records});
}

static void copy_epoch(void *context, uint64_t number, uint64_t time_ns)
{
    (void)number;
    encoder_end_epoch(encoder_of(context), time_ns);
}

static void copy_property(void *context, const char *key, const char *value)
{
    struct copy *copy = context;
    SCOPED(heap) char *pair = xasprintf("%s=%s", key, value);
    if (text_equal(key, "os"))
        snprintf(copy->os, sizeof copy->os, "%s", value);
    else if (text_equal(key, "clock"))
        snprintf(copy->clock, sizeof copy->clock, "%s", value);
    else if (!text_equal(key, "producer") && !text_equal(key, "byte_order") &&
             string_list_add_once(&copy->properties, pair))
        encoder_property(copy->encoder, key, value);
}

static void copy_notice(void *context, const char *text)
{
    encoder_notice(encoder_of(context), "%s", text);
}

static void copy_event(void *context, uint32_t id, const struct event_info *event)
{
    struct copy *copy = context;
    if (id == copy->event_count)
        copy->event_count = encoder_add_event(copy->encoder, event) + 1;
}

static void copy_module(void *context, uint32_t id, const struct module_info *module)
{
    struct copy *copy = context;
    uint32_t known = (uint32_t)map_get(&copy->modules, id);
    if (!known) {
        struct module_info added;
        module_info_copy(&added, module);
        map_put(&copy->modules, id, encoder_add_module(copy->encoder, &added) + UINT64_C(1));
    } else if (module->identity.kind &&
               !identity_equal(&module->identity,
                               &encoder_module(copy->encoder, known - 1)->identity)) {
        encoder_identify_module(copy->encoder, known - 1, &module->identity);
    }
}

static void copy_thread_end(void *context, uint32_t id, uint64_t time_ns)
{
    struct copy *copy = context;
    struct thread *thread = map_get_pointer(&copy->threads, id);
    if (thread)
        encoder_end_thread(copy->encoder, thread, time_ns);
    map_put(&copy->threads, id, 0);
}

/* Not by pid: the threads that an exec leaves behind are in an older process with the same one. */
static struct process *process_for(struct copy *copy, const struct decoded_process *decoded)
{
    FOR_EACH_ENTRY (entry, &copy->threads) {
        const struct thread *thread = map_entry_pointer(entry);
        if (thread->process->id == decoded->id)
            return thread->process;
    }
    struct process *process =
        tasks_add_process(encoder_tasks(copy->encoder), decoded->pid, decoded->name, NULL);
    process->id = decoded->id;
    return process;
}

static void copy_thread(void *context, struct decoded_thread *decoded)
{
    struct copy *copy = context;
    struct tasks *tasks = encoder_tasks(copy->encoder);
    struct thread *thread = tasks_find_thread(tasks, decoded->tid);
    if (thread && thread->id != decoded->id)
        copy_thread_end(copy, TAKE(thread)->id, decoded->start_ns);
    struct process *process = process_for(copy, decoded->process);
    if (!thread) {
        thread = tasks_add_thread(tasks, process, decoded->tid, decoded->name, decoded->start_ns);
        thread->id = decoded->id;
        map_put_pointer(&copy->threads, thread->id, thread);
    } else if (thread->process != process) {
        tasks_move_thread(tasks, thread, process);
    }
    text_replace(&thread->name, decoded->name);
    encoder_announce_thread(copy->encoder, thread);
}

/* The input states every mapping that any word points into, which is all that the filter asks. */
static void copy_mappings(const struct copy *copy, const struct address_space *from,
                          struct address_space *to)
{
    FOR_EACH (old, &from->mappings) {
        struct mapping mapping = *old;
        mapping.module = (uint32_t)map_get(&copy->modules, old->module) - 1;
        address_space_insert(to, mapping);
    }
}

static const uint8_t *rebuild_memory(struct buffer *memory, const struct snapshot *snapshot)
{
    size_t size = (size_t)snapshot->size + sizeof(uint64_t);
    uint8_t *bytes = memset(buffer_room(memory, size), 0, size);
    FOR_EACH (word, snapshot->words)
        memcpy(bytes + (word->address - snapshot->start), &word->value, snapshot->arch->word_size);
    return bytes;
}

/* Points the stack at `snapshot`, made ready for the encoder, and returns the thread to use. */
static struct thread *prepare_stack(struct copy *copy, const struct decoded_thread *decoded,
                                    const struct address_space *kernel, struct stack *stack,
                                    struct snapshot *snapshot)
{
    struct thread *thread = map_get_pointer(&copy->threads, decoded->id);
    copy_mappings(copy, &decoded->process->space, &thread->process->space);
    copy_mappings(copy, kernel, &encoder_tasks(copy->encoder)->kernel.space);
    if (!stack->snapshot)
        return thread;
    *snapshot = *stack->snapshot;
    stack->snapshot = snapshot;
    copy->filtered_before += snapshot->is_filtered;
    snapshot->memory = rebuild_memory(&copy->memory, snapshot);
    /* As the collector does: a pc outside the known code says that mappings are missing. */
    snapshot->is_filtered = address_space_find(&thread->process->space, snapshot->registers.pc);
    copy->filtered_now += snapshot->is_filtered;
    return thread;
}

static void copy_sample(void *context, const struct decoded_thread *decoded,
                        const struct address_space *kernel, const struct sample *original)
{
    struct sample sample = *original;
    struct snapshot snapshot;
    struct thread *thread = prepare_stack(context, decoded, kernel, &sample.stack, &snapshot);
    encoder_sample(encoder_of(context), thread, &sample);
}

static void copy_interval(void *context, const struct decoded_thread *decoded,
                          const struct address_space *kernel, const struct interval *original)
{
    struct interval interval = *original;
    struct snapshot snapshot;
    struct thread *thread =
        decoded ? prepare_stack(context, decoded, kernel, &interval.stack, &snapshot) : NULL;
    encoder_interval(encoder_of(context), thread, &interval);
}

static void copy_count(void *context, uint64_t time_ns, const struct event_count *count)
{
    encoder_count(encoder_of(context), time_ns, count);
}

static void copy_loss(void *context, uint64_t time_ns, uint32_t cause, uint64_t count)
{
    encoder_loss(encoder_of(context), time_ns, cause, count);
}

static void copy_end(void *context, uint64_t time_ns, const struct run_end *end)
{
    encoder_end_run(encoder_of(context), time_ns, end);
}

static struct error *feed_chunk(struct decoder *decoder, const struct chunk *chunk)
{
    SCOPED(heap) uint8_t *raw = xmalloc(chunk->raw_size);
    struct bytes records = chunk->payload;
    if (chunk->codec != CODEC_NONE) {
        records.size = ZSTD_decompress(raw, chunk->raw_size, records.data, records.size);
        records.data = raw;
    }
    if (records.size != chunk->raw_size)
        return error_new("chunk %u does not decompress", chunk->sequence);
    return decoder_feed(decoder, records, chunk->flags & CHUNK_STARTS_EPOCH);
}

static struct error *read_capture(struct copy *copy, struct bytes capture)
{
    static const struct stream_listener listener = {
        .epoch = copy_epoch,
        .property = copy_property,
        .notice = copy_notice,
        .event = copy_event,
        .module = copy_module,
        .thread = copy_thread,
        .thread_end = copy_thread_end,
        .sample = copy_sample,
        .interval = copy_interval,
        .count = copy_count,
        .loss = copy_loss,
        .end = copy_end,
    };
    SCOPED(decoder) struct decoder *decoder = decoder_new(&listener, copy);
    for (struct reader rest = reader_of(capture); rest.left;) {
        struct chunk chunk;
        if (chunk_read((struct bytes){rest.next, rest.left}, &chunk) != CHUNK_WHOLE)
            return error_new("it is damaged at byte %zu", capture.size - rest.left);
        if (chunk.channel == CHANNEL_SAMPLES)
            TRY(feed_chunk(decoder, &chunk));
        reader_bytes(&rest, CHUNK_HEADER_SIZE + chunk.payload.size);
    }
    if (decoder_totals(decoder)->malformed_records || decoder_totals(decoder)->skipped_chunks)
        return error_new("some of its records do not decode");
    /* Comparing the two captures would then prove nothing. */
    if (copy->filtered_before || !copy->filtered_now)
        return error_new("it needs snapshots taken with --knob stack-filter=false");
    return NULL;
}

static struct error *refilter(const char *in_path, const char *out_path)
{
    SCOPED(buffer) struct buffer capture = {0};
    TRY(file_read(in_path, &capture));
    SCOPED(copy) struct copy copy = {0};
    copy.encoder = encoder_new(copy.os, copy.clock, write_chunk, &copy);
    TRY_WHILE(read_capture(&copy, buffer_bytes(&capture)), "reading %s", in_path);
    encoder_flush(copy.encoder);
    SCOPED(fd) int fd = open(out_path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    if (fd < 0 || !fd_write_all(fd, buffer_bytes(&copy.out)))
        return error_errno("cannot write %s", out_path);
    printf("%" PRIu64 " snapshots filtered\n", copy.filtered_now);
    return NULL;
}

int main(int count, char **arguments)
{
    if (count != 3) {
        fputs("Usage: refilter IN.sondecap OUT.sondecap\n", stderr);
        return 2;
    }
    SCOPED(error) struct error *error = refilter(arguments[1], arguments[2]);
    if (error)
        fprintf(stderr, "refilter: %s\n", error->message);
    return error != NULL;
}
