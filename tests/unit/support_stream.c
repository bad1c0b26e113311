#include "support_stream.h"

#include <inttypes.h>

static void keep_chunk(void *context, struct bytes records, bool starts_epoch)
{
    struct tape *tape = context;
    vector_push(&tape->chunks, (struct taped_chunk){.starts_epoch = starts_epoch});
    buffer_append(&vector_last(&tape->chunks)->records, records);
}

void tape_open(struct tape *tape)
{
    *tape = (struct tape){.encoder = encoder_new("linux", "monotonic", keep_chunk, tape)};
    encoder_add_event(tape->encoder,
                      &(struct event_info){"clock", UNIT_NANOSECONDS, 0, TAPE_PERIOD});
}

void tape_cleanup(struct tape *tape)
{
    encoder_free(tape->encoder);
    FOR_EACH (chunk, &tape->chunks)
        buffer_cleanup(&chunk->records);
    vector_free(&tape->chunks);
}

struct thread *tape_add_process(struct tape *tape, uint32_t pid, const char *name)
{
    struct tasks *tasks = encoder_tasks(tape->encoder);
    return tasks_add_thread(tasks, tasks_add_process(tasks, pid, name, NULL), pid, name, 0);
}

void tape_map(struct tape *tape, struct process *process, const char *path, uint64_t start,
              uint64_t size)
{
    uint32_t id = encoder_add_module(tape->encoder, &(struct module_info){.path = xstrdup(path)});
    address_space_insert(&process->space,
                         (struct mapping){.start = start, .end = start + size, .module = id});
}

void tape_sample(struct tape *tape, struct thread *thread, uint64_t time_ns, struct stack stack)
{
    struct event_value value = {0, TAPE_PERIOD};
    encoder_sample(tape->encoder, thread, &(struct sample){time_ns, CPU_UNKNOWN, &value, 1, stack});
}

static void hear_epoch(void *out, uint64_t number, uint64_t time_ns)
{
    buffer_printf(out, "epoch %" PRIu64 " at %" PRIu64 "\n", number, time_ns);
}

static void hear_property(void *out, const char *key, const char *value)
{
    buffer_printf(out, "property %s=%s\n", key, value);
}

static void hear_notice(void *out, const char *text)
{
    buffer_printf(out, "notice %s\n", text);
}

static void hear_event(void *out, uint32_t id, const struct event_info *event)
{
    buffer_printf(out, "event %u %s unit %u flags %u period %" PRIu64 "\n", id, event->name,
                  event->unit, event->flags, event->period);
}

static void hear_module(void *out, uint32_t id, const struct module_info *module)
{
    buffer_printf(out, "module %u %s kind %u arch %u id '%s'", id, module->path, module->kind,
                  module->arch, identity_format(&module->identity).text);
    FOR_EACH (segment, &module->segments)
        buffer_printf(out, " segment %" PRIx64 ",%" PRIx64 ",%" PRIx64, segment->file_offset,
                      segment->elf_addr, segment->size);
    FOR_EACH (anchor, &module->anchors)
        buffer_printf(out, " anchor %s=%" PRIx64, anchor->name, anchor->runtime_addr);
    buffer_print(out, "\n");
}

static void hear_thread(void *out, struct decoded_thread *thread)
{
    buffer_printf(out, "thread %u tid %u %s from %" PRIu64 " in %u pid %u %s\n", thread->id,
                  thread->tid, thread->name, thread->start_ns, thread->process->id,
                  thread->process->pid, thread->process->name);
}

static void hear_thread_end(void *out, uint32_t id, uint64_t time_ns)
{
    buffer_printf(out, "thread %u ends at %" PRIu64 "\n", id, time_ns);
}

static void print_value(struct buffer *out, const struct address_space *space, uint64_t value)
{
    const struct mapping *mapping = address_space_find(space, value);
    buffer_printf(out, "%" PRIx64, value);
    if (mapping)
        buffer_printf(out, "@%u+%" PRIx64, mapping->module,
                      value - mapping->start + mapping->file_offset);
}

static void print_chain(struct buffer *out, const char *name, const struct address_space *space,
                        struct chain chain)
{
    for (size_t i = 0; i < chain.count; i++) {
        buffer_print(out, i ? "," : name);
        print_value(out, space, chain.addresses[i]);
    }
}

static void print_snapshot(struct buffer *out, const struct address_space *space,
                           const struct snapshot *snapshot)
{
    buffer_printf(out, " %s %s end %d pc=", snapshot->arch->name,
                  snapshot->is_filtered ? "filtered" : "unfiltered", (int)snapshot->end);
    print_value(out, space, snapshot->registers.pc);
    for (unsigned number = 0; number < REGISTER_LIMIT; number++) {
        if (snapshot->registers.present & REGISTER_BIT(number)) {
            buffer_printf(out, " r%u=", number);
            print_value(out, space, snapshot->registers.values[number]);
        }
    }
    buffer_printf(out, " stack %" PRIx64 "+%" PRIu64, snapshot->start, snapshot->size);
    FOR_EACH (word, snapshot->words) {
        buffer_printf(out, " [%" PRIu64 "]=", word->address - snapshot->start);
        print_value(out, space, word->value);
    }
}

static void print_stack(struct buffer *out, const struct decoded_thread *thread,
                        const struct address_space *kernel, const struct stack *stack)
{
    print_chain(out, " kernel ", kernel, stack->kernel);
    print_chain(out, " user ", &thread->process->space, stack->user);
    if (stack->is_cut)
        buffer_print(out, " cut");
    if (stack->snapshot)
        print_snapshot(out, &thread->process->space, stack->snapshot);
}

static void hear_sample(void *out, const struct decoded_thread *thread,
                        const struct address_space *kernel, const struct sample *sample)
{
    buffer_printf(out, "sample at %" PRIu64 " thread %u", sample->time_ns, thread->id);
    if (sample->cpu != CPU_UNKNOWN)
        buffer_printf(out, " cpu %u", sample->cpu);
    for (size_t i = 0; i < sample->value_count; i++)
        buffer_printf(out, " e%u=%" PRIu64, sample->values[i].event, sample->values[i].value);
    print_stack(out, thread, kernel, &sample->stack);
    buffer_print(out, "\n");
}

static void hear_interval(void *out, const struct decoded_thread *thread,
                          const struct address_space *kernel, const struct interval *interval)
{
    buffer_printf(out, "interval at %" PRIu64 "+%" PRIu64 " kind %u '%s' object %" PRIx64,
                  interval->start_ns, interval->duration_ns, interval->kind, interval->name,
                  interval->object);
    if (thread) {
        buffer_printf(out, " thread %u", thread->id);
        print_stack(out, thread, kernel, &interval->stack);
    }
    buffer_print(out, "\n");
}

static void hear_count(void *out, uint64_t time_ns, const struct event_count *count)
{
    buffer_printf(out, "count at %" PRIu64 " e%u=%" PRIu64 " ran %" PRIu64 " of %" PRIu64 "\n",
                  time_ns, count->event, count->value, count->running_ns, count->enabled_ns);
}

static void hear_loss(void *out, uint64_t time_ns, uint32_t cause, uint64_t count)
{
    buffer_printf(out, "loss at %" PRIu64 " cause %u count %" PRIu64 "\n", time_ns, cause, count);
}

static void hear_end(void *out, uint64_t time_ns, const struct run_end *end)
{
    buffer_printf(out, "end at %" PRIu64 " reason %u status %d\n", time_ns, end->reason,
                  run_end_status(end));
}

void transcript_open(struct transcript *transcript)
{
    static const struct stream_listener listener = {
        .epoch = hear_epoch,
        .property = hear_property,
        .notice = hear_notice,
        .event = hear_event,
        .module = hear_module,
        .thread = hear_thread,
        .thread_end = hear_thread_end,
        .sample = hear_sample,
        .interval = hear_interval,
        .count = hear_count,
        .loss = hear_loss,
        .end = hear_end,
    };
    *transcript = (struct transcript){.decoder = decoder_new(&listener, &transcript->text)};
}

void transcript_cleanup(struct transcript *transcript)
{
    decoder_free(transcript->decoder);
    buffer_cleanup(&transcript->text);
}

void transcript_play(struct transcript *transcript, const struct taped_chunk *chunk)
{
    assert_no_error(
        decoder_feed(transcript->decoder, buffer_bytes(&chunk->records), chunk->starts_epoch));
}

char *transcript_lines(struct transcript *transcript, const char *prefix)
{
    SCOPED(string_list) string_list lines = {0};
    string_list_split(&lines, buffer_text(&transcript->text), "\n");
    struct buffer out = {0};
    FOR_EACH (line, &lines)
        if (text_starts_with(*line, prefix))
            buffer_printf(&out, "%s\n", *line);
    return buffer_take_text(&out);
}

char *tape_lines(struct tape *tape, const char *prefix)
{
    SCOPED(transcript) struct transcript transcript;
    transcript_open(&transcript);
    encoder_flush(tape->encoder);
    FOR_EACH (chunk, &tape->chunks)
        transcript_play(&transcript, chunk);
    assert_int_equal(decoder_totals(transcript.decoder)->malformed_records, 0);
    assert_int_equal(decoder_totals(transcript.decoder)->skipped_chunks, 0);
    return transcript_lines(&transcript, prefix);
}
