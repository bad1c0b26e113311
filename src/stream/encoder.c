#include "stream/encoder.h"

#include "base/text.h"
#include "base/version.h"

enum {
    FLUSH_SIZE = 64 << 10,
    NOTICE_LIMIT = 64,
    /* 16 bytes each. Past this, the threads sampled longest ago send their next snapshot whole. */
    REMEMBERED_WORD_LIMIT = 128 << 10,
};

struct known_module {
    struct module_info info;
    uint32_t stated_epoch;
};

struct encoder {
    const char *os, *clock;
    encoder_sink *sink;
    void *context;
    struct tasks tasks;
    VECTOR(struct known_module) modules;
    u32_vector kernel_symbol_lists;
    struct buffer preamble; /* the records that every epoch repeats */
    string_list notices;
    uint32_t event_count;
    uint64_t first_period;

    uint32_t epoch; /* counts from 1, so that 0 means "never stated" */
    bool epoch_is_open, chunk_starts_epoch;
    uint64_t time_ns; /* of the last timed record */
    struct buffer records;
    struct buffer body; /* of a sample, whose coding may state mappings on the way */
    struct buffer fact; /* the body of any other record */
    word_list scratch;
    size_t remembered_words;
    uint64_t uses;
};

struct encoder *encoder_new(const char *os, const char *clock, encoder_sink *sink, void *context)
{
    struct encoder *encoder = xcalloc(1, sizeof *encoder);
    encoder->os = os;
    encoder->clock = clock;
    encoder->sink = sink;
    encoder->context = context;
    encoder->epoch = 1;
    return encoder;
}

void encoder_free(struct encoder *encoder)
{
    tasks_cleanup(&encoder->tasks);
    FOR_EACH (module, &encoder->modules)
        module_info_cleanup(&module->info);
    vector_free(&encoder->modules);
    vector_free(&encoder->kernel_symbol_lists);
    vector_free(&encoder->scratch);
    string_list_cleanup(&encoder->notices);
    buffer_cleanup(&encoder->preamble);
    buffer_cleanup(&encoder->records);
    buffer_cleanup(&encoder->body);
    buffer_cleanup(&encoder->fact);
    free(encoder);
}

struct tasks *encoder_tasks(struct encoder *encoder)
{
    return &encoder->tasks;
}

void encoder_flush(struct encoder *encoder)
{
    if (!encoder->records.size)
        return;
    encoder->sink(encoder->context, buffer_bytes(&encoder->records), encoder->chunk_starts_epoch);
    encoder->records.size = 0;
    encoder->chunk_starts_epoch = false;
}

static void open_epoch(struct encoder *encoder)
{
    if (encoder->epoch_is_open)
        return;
    SCOPED(buffer) struct buffer header = {0};
    buffer_varint(&header, STREAM_VERSION);
    buffer_string(&header, "sonde " SONDE_VERSION);
    buffer_string(&header, encoder->os);
    buffer_string(&header, encoder->clock);
    buffer_string(&header, "little");
    buffer_varint(&header, encoder->epoch);
    buffer_varint(&header, encoder->time_ns);
    record_write(&encoder->records, RECORD_HEADER, buffer_bytes(&header));
    buffer_append(&encoder->records, buffer_bytes(&encoder->preamble));
    encoder->epoch_is_open = encoder->chunk_starts_epoch = true;
}

static void emit(struct encoder *encoder, enum record_tag tag, struct buffer *body)
{
    open_epoch(encoder);
    record_write(&encoder->records, tag, buffer_bytes(body));
    body->size = 0;
    if (encoder->records.size >= FLUSH_SIZE)
        encoder_flush(encoder);
}

void encoder_record(struct encoder *encoder, enum record_tag tag, struct buffer *body)
{
    emit(encoder, tag, body);
}

static void emit_in_every_epoch(struct encoder *encoder, enum record_tag tag)
{
    record_write(&encoder->preamble, tag, buffer_bytes(&encoder->fact));
    if (encoder->epoch_is_open)
        emit(encoder, tag, &encoder->fact);
    encoder->fact.size = 0;
}

static void put_time(struct encoder *encoder, struct buffer *body, uint64_t time_ns)
{
    open_epoch(encoder);
    buffer_delta(body, time_ns - encoder->time_ns);
    encoder->time_ns = time_ns;
}

void encoder_property(struct encoder *encoder, const char *key, const char *value)
{
    buffer_string(&encoder->fact, key);
    buffer_string(&encoder->fact, value);
    emit_in_every_epoch(encoder, RECORD_PROPERTY);
}

uint32_t encoder_add_event(struct encoder *encoder, const struct event_info *event)
{
    buffer_varint(&encoder->fact, encoder->event_count);
    buffer_string(&encoder->fact, event->name);
    buffer_varint(&encoder->fact, event->unit);
    buffer_varint(&encoder->fact, event->flags);
    buffer_varint(&encoder->fact, event->period);
    emit_in_every_epoch(encoder, RECORD_EVENT);
    if (!encoder->event_count)
        encoder->first_period = event->period;
    return encoder->event_count++;
}

void encoder_notice(struct encoder *encoder, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    SCOPED(heap) char *text = xvasprintf(format, arguments);
    va_end(arguments);
    if (encoder->notices.count >= NOTICE_LIMIT || !string_list_add_once(&encoder->notices, text))
        return;
    buffer_string(&encoder->fact, text);
    emit_in_every_epoch(encoder, RECORD_NOTICE);
}

uint32_t encoder_add_module(struct encoder *encoder, struct module_info *module)
{
    uint32_t id = (uint32_t)encoder->modules.count;
    if (module->kind == MODULE_KERNEL_SYMBOLS)
        vector_push(&encoder->kernel_symbol_lists, id);
    vector_push(&encoder->modules, (struct known_module){*module, 0});
    *module = (struct module_info){0};
    return id;
}

size_t encoder_module_count(const struct encoder *encoder)
{
    return encoder->modules.count;
}

const struct module_info *encoder_module(const struct encoder *encoder, uint32_t id)
{
    return &encoder->modules.items[id].info;
}

bool encoder_module_is_used(const struct encoder *encoder, uint32_t id)
{
    return encoder->modules.items[id].stated_epoch != 0;
}

static void state_module(struct encoder *encoder, uint32_t id)
{
    struct known_module *module = &encoder->modules.items[id];
    if (module->stated_epoch == encoder->epoch)
        return;
    module->stated_epoch = encoder->epoch;
    buffer_varint(&encoder->fact, id);
    module_info_encode(&encoder->fact, &module->info);
    emit(encoder, RECORD_MODULE, &encoder->fact);
}

void encoder_identify_module(struct encoder *encoder, uint32_t id, const struct identity *identity)
{
    encoder->modules.items[id].info.identity = *identity;
    if (encoder_module_is_used(encoder, id)) {
        encoder->modules.items[id].stated_epoch = 0;
        state_module(encoder, id);
    }
}

static void state_process(struct encoder *encoder, struct process *process)
{
    if (process->stated_epoch != encoder->epoch)
        process->stated_mappings = 0;
    process->stated_epoch = encoder->epoch;
    buffer_varint(&encoder->fact, process->id);
    buffer_varint(&encoder->fact, process->pid);
    buffer_string(&encoder->fact, process->name);
    emit(encoder, RECORD_PROCESS, &encoder->fact);
}

void encoder_announce_thread(struct encoder *encoder, struct thread *thread)
{
    if (thread->process->stated_epoch != encoder->epoch)
        state_process(encoder, thread->process);
    thread->stated_epoch = encoder->epoch;
    buffer_varint(&encoder->fact, thread->id);
    buffer_varint(&encoder->fact, thread->process->id);
    buffer_varint(&encoder->fact, thread->tid);
    buffer_string(&encoder->fact, thread->name);
    buffer_varint(&encoder->fact, thread->start_ns);
    emit(encoder, RECORD_THREAD, &encoder->fact);
}

/* Lets the decoder free a process that is about to lose its last thread. */
static void leave_process(struct encoder *encoder, const struct process *process)
{
    if (process->thread_count > 1 || process->stated_epoch != encoder->epoch)
        return;
    buffer_varint(&encoder->fact, process->id);
    emit(encoder, RECORD_PROCESS_END, &encoder->fact);
}

void encoder_forget_snapshot(struct encoder *encoder, struct thread *thread)
{
    encoder->remembered_words -= thread->snapshot.words.capacity;
    snapshot_memory_cleanup(&thread->snapshot);
}

void encoder_end_thread(struct encoder *encoder, struct thread *thread, uint64_t time_ns)
{
    if (thread->stated_epoch) {
        buffer_varint(&encoder->fact, thread->id);
        buffer_varint(&encoder->fact, time_ns);
        emit(encoder, RECORD_THREAD_END, &encoder->fact);
    }
    leave_process(encoder, thread->process);
    encoder_forget_snapshot(encoder, thread);
    tasks_remove_thread(&encoder->tasks, thread);
}

void encoder_exec(struct encoder *encoder, struct thread *thread, const char *name)
{
    leave_process(encoder, thread->process);
    tasks_move_thread(&encoder->tasks, thread,
                      tasks_add_process(&encoder->tasks, thread->process->pid, name, NULL));
    text_replace(&thread->name, name);
}

struct naming {
    struct encoder *encoder;
    struct process *process;
};

static uint32_t mapping_ordinal(void *context, struct mapping *mapping)
{
    struct encoder *encoder = ((struct naming *)context)->encoder;
    struct process *process = ((struct naming *)context)->process;
    if (mapping->stated_epoch == encoder->epoch)
        return mapping->ordinal;
    if (process->stated_epoch != encoder->epoch)
        state_process(encoder, process);
    if (process->id == KERNEL_PROCESS_ID && encoder->kernel_symbol_lists.count)
        state_module(encoder, *vector_last(&encoder->kernel_symbol_lists));
    state_module(encoder, mapping->module);
    buffer_varint(&encoder->fact, process->id);
    buffer_varint(&encoder->fact, mapping->module);
    buffer_varint(&encoder->fact, mapping->start);
    buffer_varint(&encoder->fact, mapping->end - mapping->start);
    buffer_varint(&encoder->fact, mapping->file_offset);
    emit(encoder, RECORD_MAPPING, &encoder->fact);
    mapping->stated_epoch = encoder->epoch;
    mapping->ordinal = process->stated_mappings++;
    return mapping->ordinal;
}

static struct code_namer namer_of(struct naming *naming)
{
    return (struct code_namer){&naming->process->space, UINT64_MAX, mapping_ordinal, naming};
}

/* Forgets ever more recently used snapshots until half of the budget is free. */
static void evict_snapshots(struct encoder *encoder)
{
    for (uint64_t age = encoder->uses; encoder->remembered_words > REMEMBERED_WORD_LIMIT / 2;
         age /= 2) {
        FOR_EACH_ENTRY (entry, &encoder->tasks.threads) {
            struct thread *thread = map_entry_pointer(entry);
            if (encoder->uses - thread->last_use >= age)
                encoder_forget_snapshot(encoder, thread);
        }
    }
}

static void put_snapshot(struct encoder *encoder, struct thread *thread,
                         const struct snapshot *snapshot)
{
    struct naming naming = {encoder, thread->process};
    /* An unchanged word may now point into a mapping that the stream has not stated. */
    uint32_t changes = thread->process->space.changes;
    if (thread->snapshot_epoch != encoder->epoch || thread->snapshot_changes != changes)
        encoder_forget_snapshot(encoder, thread);
    thread->snapshot_epoch = encoder->epoch;
    thread->snapshot_changes = changes;
    thread->last_use = ++encoder->uses;
    encoder->remembered_words -= thread->snapshot.words.capacity;
    snapshot_encode(&encoder->body, snapshot, namer_of(&naming), &thread->snapshot,
                    &encoder->scratch);
    encoder->remembered_words += thread->snapshot.words.capacity;
    if (encoder->remembered_words > REMEMBERED_WORD_LIMIT)
        evict_snapshots(encoder);
}

static void put_chain(struct encoder *encoder, struct process *process, struct chain chain)
{
    struct naming naming = {encoder, process};
    struct code_namer namer = namer_of(&naming);
    if (chain.count)
        chain_encode(&encoder->body, chain, &namer, &encoder->scratch);
}

static uint64_t stack_flags(const struct stack *stack)
{
    return (stack->kernel.count ? HAS_KERNEL_CHAIN : 0U) |
           (stack->user.count ? HAS_USER_CHAIN : 0U) | (stack->snapshot ? HAS_SNAPSHOT : 0U) |
           (stack->is_cut ? HAS_CUT_CHAIN : 0U);
}

static void put_stack(struct encoder *encoder, struct thread *thread, const struct stack *stack)
{
    put_chain(encoder, &encoder->tasks.kernel, stack->kernel);
    put_chain(encoder, thread->process, stack->user);
    if (stack->snapshot)
        put_snapshot(encoder, thread, stack->snapshot);
}

static void put_opening(struct encoder *encoder, uint64_t flags, struct thread *thread,
                        uint64_t time_ns)
{
    if (thread && thread->stated_epoch != encoder->epoch)
        encoder_announce_thread(encoder, thread);
    buffer_varint(&encoder->body, flags);
    buffer_varint(&encoder->body, thread ? thread->id : 0);
    put_time(encoder, &encoder->body, time_ns);
}

void encoder_sample(struct encoder *encoder, struct thread *thread, const struct sample *sample)
{
    bool has_values = sample->value_count != 1 || sample->values[0].event != 0 ||
                      sample->values[0].value != encoder->first_period;
    bool has_cpu = sample->cpu != CPU_UNKNOWN;
    put_opening(encoder,
                stack_flags(&sample->stack) | (has_cpu ? HAS_CPU : 0U) |
                    (has_values ? HAS_VALUES : 0U),
                thread, sample->time_ns);
    if (has_cpu)
        buffer_varint(&encoder->body, sample->cpu);
    if (has_values)
        buffer_varint(&encoder->body, sample->value_count);
    for (size_t i = 0; has_values && i < sample->value_count; i++) {
        buffer_varint(&encoder->body, sample->values[i].event);
        buffer_varint(&encoder->body, sample->values[i].value);
    }
    put_stack(encoder, thread, &sample->stack);
    emit(encoder, RECORD_SAMPLE, &encoder->body);
}

static void put_off_cpu(struct buffer *body, const struct off_cpu *off_cpu)
{
    if (!off_cpu->flags && !off_cpu->ready_ns && !off_cpu->merged_count)
        return;
    buffer_varint(body, off_cpu->flags);
    buffer_varint(body, off_cpu->ready_ns);
    if (off_cpu->merged_count) {
        buffer_varint(body, off_cpu->merged_count);
        buffer_varint(body, off_cpu->merged_ns);
    }
}

static void put_call(struct encoder *encoder, struct process *process,
                     const struct system_call *call)
{
    buffer_varint(&encoder->body, call->flags);
    buffer_varint(&encoder->body, call->number);
    FOR_EACH_IN_ARRAY (argument, call->arguments)
        buffer_varint(&encoder->body, *argument);
    /* A module's variables follow its code, which may be on no stack. */
    size_t below = vector_count_up_to(&process->space.mappings, start, call->arguments[0]);
    if (below)
        mapping_ordinal(&(struct naming){encoder, process},
                        &process->space.mappings.items[below - 1]);
}

void encoder_interval(struct encoder *encoder, struct thread *thread,
                      const struct interval *interval)
{
    put_opening(encoder, thread ? stack_flags(&interval->stack) : 0, thread, interval->start_ns);
    buffer_varint(&encoder->body, interval->kind);
    buffer_varint(&encoder->body, interval->duration_ns);
    buffer_string(&encoder->body, interval->name);
    buffer_varint(&encoder->body, interval->object);
    if (thread)
        put_stack(encoder, thread, &interval->stack);
    if (thread && interval->kind == INTERVAL_SWITCH)
        put_call(encoder, thread->process, &interval->call);
    else
        put_off_cpu(&encoder->body, &interval->off_cpu);
    emit(encoder, RECORD_INTERVAL, &encoder->body);
}

void encoder_count(struct encoder *encoder, uint64_t time_ns, const struct event_count *count)
{
    buffer_varint(&encoder->fact, time_ns);
    buffer_varint(&encoder->fact, count->event);
    buffer_varint(&encoder->fact, count->value);
    buffer_varint(&encoder->fact, count->enabled_ns);
    buffer_varint(&encoder->fact, count->running_ns);
    emit(encoder, RECORD_COUNT, &encoder->fact);
}

void encoder_loss(struct encoder *encoder, uint64_t time_ns, enum loss_cause cause, uint64_t count)
{
    buffer_varint(&encoder->fact, time_ns);
    buffer_varint(&encoder->fact, cause);
    buffer_varint(&encoder->fact, count);
    emit(encoder, RECORD_LOSS, &encoder->fact);
}

void encoder_end_epoch(struct encoder *encoder, uint64_t time_ns)
{
    encoder_flush(encoder);
    encoder->epoch += encoder->epoch_is_open;
    encoder->epoch_is_open = false;
    encoder->time_ns = time_ns;
}

void encoder_end_run(struct encoder *encoder, uint64_t time_ns, const struct run_end *end)
{
    encoder_end_epoch(encoder, time_ns);
    buffer_varint(&encoder->fact, time_ns);
    run_end_encode(&encoder->fact, end);
    emit(encoder, RECORD_END, &encoder->fact);
    encoder_flush(encoder);
}
