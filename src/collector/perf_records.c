#include "collector/perf_records.h"

#include "collector/registers.h"

void perf_shape_samples(const struct perf_parser *parser, struct perf_attributes *attributes)
{
    attributes->sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID;
    attributes->flags |= PERF_EXCLUDE_USER_CHAIN;
    /* Asked for its period, a software event with a fixed one would sample every occurrence. */
    if (attributes->flags & PERF_FREQUENCY)
        attributes->sample_type |= PERF_SAMPLE_PERIOD;
    if (parser->stack_size)
        attributes->sample_type |=
            PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
    attributes->sample_regs_user = parser->stack_size ? perf_register_mask() : 0;
    attributes->sample_stack_user = (uint32_t)parser->stack_size;
}

uint64_t perf_sample_value(const struct planned_event *event, uint64_t period)
{
    const struct perf_attributes *attributes = &event->attributes;
    return (attributes->sample_type & PERF_SAMPLE_PERIOD ? period : attributes->sample_period) *
           MAX(event->scale, 1);
}

uint64_t perf_sample_time(const struct perf_parser *parser, const struct perf_record *record)
{
    struct reader body = reader_at(record->body, PERF_SAMPLE_PREFIX_SIZE - 8);
    return reader_u64(&body) + parser->clock_offset_ns;
}

uint64_t perf_side_band_time(const struct perf_parser *parser, const struct perf_record *record)
{
    struct reader body = reader_at(record->body, record->body.size - 8);
    return reader_u64(&body) + parser->clock_offset_ns;
}

uint64_t perf_lost_count(const struct perf_record *record)
{
    struct reader body = reader_at(record->body, 8);
    return reader_u64(&body);
}

static struct task_ids read_ids(struct reader *body)
{
    struct task_ids ids = {.pid = reader_u32(body)};
    ids.tid = reader_u32(body);
    return ids;
}

struct sample_origin perf_sample_origin(const struct perf_parser *parser,
                                        const struct perf_record *record)
{
    struct reader body = reader_at(record->body, 8);
    struct sample_origin origin = {.ids = read_ids(&body)};
    origin.time_ns = reader_u64(&body) + parser->clock_offset_ns;
    origin.event_id = reader_u64(&body);
    origin.period = reader_u64(&body);
    return origin;
}

struct chain perf_read_kernel_chain(struct perf_parser *parser, struct reader *body)
{
    parser->chain.count = 0;
    for (uint64_t left = reader_u64(body); left && !body->failed; left--) {
        uint64_t address = reader_u64(body);
        if (address < PERF_CONTEXT_FIRST)
            vector_push(&parser->chain, address);
    }
    return (struct chain){parser->chain.items, parser->chain.count};
}

bool perf_read_snapshot(struct reader *body, struct snapshot *snapshot)
{
    uint64_t abi = reader_u64(body);
    if (abi == PERF_REGS_NONE)
        return false;
    snapshot->arch = perf_registers_read(body, abi == PERF_REGS_32, &snapshot->registers);
    if (!snapshot->arch)
        return false;
    /* The kernel takes the room for a long call chain from the stack's share. */
    struct bytes room = reader_bytes(body, reader_u64(body));
    uint64_t copied = room.size ? reader_u64(body) : 0;
    snapshot->start = snapshot->registers.values[snapshot->arch->sp_register];
    snapshot->memory = room.data;
    snapshot->size = MIN(copied, room.size);
    snapshot->end = copied && copied >= room.size ? SNAPSHOT_FULL : SNAPSHOT_UNREADABLE;
    return !body->failed;
}

/*
 * A sample of one of the kernel's own events states the period that starts, not the one that ended.
 * Taken as it comes, a burst's cost would go to the code before it, and the total be too high.
 */
static uint64_t ended_period(struct perf_parser *parser, struct running_period next)
{
    struct running_period *slot =
        &parser->running_periods[(next.tid * 31 + (uint32_t)next.event_id) %
                                 COUNT_OF(parser->running_periods)];
    bool is_known = slot->tid == next.tid && slot->event_id == next.event_id;
    uint64_t period = is_known ? slot->period : next.period;
    *slot = next;
    return period;
}

void perf_parse_sample(struct perf_parser *parser, const struct planned_event *event,
                       const struct perf_record *record, uint32_t cpu)
{
    struct reader body = reader_of(record->body);
    uint64_t pc = reader_u64(&body);
    struct task_ids ids = read_ids(&body);
    struct event_value value = {.event = event->id};
    struct sample sample = {.time_ns = reader_u64(&body) + parser->clock_offset_ns,
                            .cpu = cpu,
                            .values = &value,
                            .value_count = 1};
    uint64_t event_id = reader_u64(&body), type = event->attributes.sample_type;
    uint64_t period = type & PERF_SAMPLE_PERIOD ? reader_u64(&body) : 0;
    if (period && !planned_needs_counter(event))
        period = ended_period(parser, (struct running_period){event_id, period, ids.tid});
    value.value = perf_sample_value(event, period);
    struct snapshot snapshot;
    bool is_user = (record->misc & PERF_MISC_MODE_MASK) == PERF_MISC_USER, has_snapshot = false;
    if (type & PERF_SAMPLE_STACK_USER) {
        sample.stack.kernel = perf_read_kernel_chain(parser, &body);
        has_snapshot = perf_read_snapshot(&body, &snapshot);
    }
    struct thread *thread = recorder_thread(parser->recorder, ids, sample.time_ns);
    /* A counter's interrupt can come late, in a kernel that the event was to leave out. */
    bool has_skidded =
        !is_user && planned_needs_counter(event) &&
        (event->info.flags & EVENT_USER_ONLY || event->attributes.flags & PERF_EXCLUDE_KERNEL);
    if (has_skidded && (!has_snapshot || thread->process->is_loading))
        return;
    if (is_user || has_skidded)
        sample.stack.kernel.count = 0;
    else if (!sample.stack.kernel.count)
        sample.stack.kernel = (struct chain){&pc, 1};
    if (is_user && !has_snapshot)
        sample.stack.user = (struct chain){&pc, 1};
    sample.stack.is_cut = !(type & PERF_SAMPLE_STACK_USER) || (is_user && !has_snapshot);
    recorder_sample(parser->recorder, thread, sample, has_snapshot ? &snapshot : NULL);
}

static void parse_mapping(struct perf_parser *parser, const struct perf_record *record,
                          uint64_t time_ns)
{
    enum { BUILD_ID_ROOM = 20 };
    struct reader body = reader_of(record->body);
    struct task_ids ids = read_ids(&body);
    struct mapped_file file = {.pid = ids.tid, .time_ns = time_ns, .start = reader_u64(&body)};
    file.end = file.start + reader_u64(&body);
    file.file_offset = reader_u64(&body);
    if (record->type == PERF_RECORD_MMAP2 && record->misc & PERF_MISC_BUILD_ID) {
        size_t size = reader_u32(&body) & 0xff;
        struct bytes id = reader_bytes(&body, BUILD_ID_ROOM);
        file.build_id =
            identity_make(IDENTITY_BUILD_ID, (struct bytes){id.data, MIN(size, id.size)});
    } else if (record->type == PERF_RECORD_MMAP2) {
        reader_u64(&body); /* device */
        file.inode = reader_u64(&body);
        reader_u64(&body); /* generation */
    }
    if (record->type == PERF_RECORD_MMAP2)
        reader_u64(&body); /* protection and flags */
    file.path = reader_c_string(&body);
    if (body.failed)
        return;
    old_execs_check(&parser->old_execs, parser->recorder, ids, &file);
    recorder_map(parser->recorder, ids, &file);
}

void perf_parse_side_band(struct perf_parser *parser, const struct perf_record *record)
{
    struct recorder *recorder = parser->recorder;
    struct reader body = reader_of(record->body);
    uint64_t time_ns = perf_side_band_time(parser, record);
    if (record->type == PERF_RECORD_MMAP || record->type == PERF_RECORD_MMAP2) {
        parse_mapping(parser, record, time_ns);
    } else if (record->type == PERF_RECORD_COMM) {
        struct task_ids ids = read_ids(&body);
        const char *name = reader_c_string(&body);
        old_execs_note_rename(&parser->old_execs, ids, time_ns);
        if (record->misc & PERF_MISC_COMM_EXEC && !parser->old_execs.is_needed)
            recorder_exec(recorder, ids, name, time_ns);
        else
            recorder_rename(recorder, ids, name, time_ns);
    } else if (record->type == PERF_RECORD_FORK || record->type == PERF_RECORD_EXIT) {
        struct task_ids child, parent;
        child.pid = reader_u32(&body);
        parent.pid = reader_u32(&body);
        child.tid = reader_u32(&body);
        parent.tid = reader_u32(&body);
        if (record->type == PERF_RECORD_FORK) {
            recorder_fork(recorder, child, parent, time_ns);
        } else {
            old_execs_note_exit(&parser->old_execs, child);
            recorder_exit(recorder, child, time_ns);
        }
    }
}
