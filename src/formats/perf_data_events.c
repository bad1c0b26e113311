#include "formats/perf_data_events.h"

enum { DEFAULT_CHAIN_LIMIT = 127, REGISTERS_OF_32_BITS = 1 };

/* A big-endian compiler fills a word with bit fields from the top. */
static uint64_t read_flags(struct perf_reader *attributes)
{
    uint64_t flags = perf_u64(attributes), reversed = 0;
    for (unsigned bit = 0; bit < 64; bit++)
        reversed |= (flags >> bit & 1) << (63 - bit);
    return attributes->is_swapped ? reversed : flags;
}

/* The fields that an older recorder did not have read as zero. */
void perf_events_add(struct perf_events *events, struct perf_reader attributes,
                     struct perf_reader ids)
{
    struct perf_event event = {.type = perf_u32(&attributes)};
    perf_u32(&attributes); /* their size */
    event.config = perf_u64(&attributes);
    event.period = perf_u64(&attributes);
    event.fields = perf_u64(&attributes);
    event.reading_format = perf_u64(&attributes);
    event.flags = read_flags(&attributes);
    perf_slice(&attributes, 3, 8); /* wake-ups and breakpoints */
    event.branch_format = perf_u64(&attributes);
    event.register_mask = perf_u64(&attributes);
    event.stack_size = perf_u32(&attributes);
    perf_slice(&attributes, 4, 4); /* the clock, the interrupt's registers, the AUX watermark */
    event.chain_limit = (uint32_t)perf_uint(&attributes, 2);
    if (!event.chain_limit)
        event.chain_limit = DEFAULT_CHAIN_LIMIT;
    vector_push(&events->list, event);
    while (ids.in.left >= 8)
        map_put(&events->by_id, perf_u64(&ids), events->list.count);
}

struct perf_event *perf_events_find(const struct perf_events *events, uint64_t id)
{
    /* What the recorder makes up has the id 0. */
    uint64_t row =
        events->list.count == 1 || (!id && events->list.count) ? 1 : map_get(&events->by_id, id);
    return row ? &events->list.items[row - 1] : NULL;
}

void perf_events_cleanup(struct perf_events *events)
{
    FOR_EACH (event, &events->list)
        free(event->name);
    vector_free(&events->list);
    map_cleanup(&events->by_id);
    map_cleanup(&events->readings);
}

static size_t size_of(uint64_t words)
{
    return 8 * (size_t)__builtin_popcountll(words);
}

static uint64_t word_if(struct perf_reader *body, uint64_t is_present)
{
    return is_present ? perf_u64(body) : 0;
}

/* Layouts may differ within a file, but all have the id in the same place. */
static const struct perf_event *event_of(const struct perf_events *events, struct perf_reader body,
                                         bool is_sample)
{
    uint64_t fields = events->list.count ? events->list.items[0].fields : 0;
    size_t before = size_of(fields & (FIELD_IP | FIELD_TID | FIELD_TIME | FIELD_ADDRESS));
    size_t after = size_of(fields & (FIELD_STREAM_ID | FIELD_CPU));
    if (fields & FIELD_IDENTIFIER)
        before = after = 0;
    reader_bytes(&body.in, is_sample ? before : body.in.left - after - 8);
    return perf_events_find(events, word_if(&body, fields & (FIELD_ID | FIELD_IDENTIFIER)));
}

/* These fields stand in the same order in a sample and after any other record. */
static struct perf_origin read_origin(const struct perf_event *event, uint64_t fields,
                                      struct perf_reader *body, uint64_t *id)
{
    struct perf_origin origin = {event, .cpu = CPU_UNKNOWN};
    if (fields & FIELD_TID) {
        origin.pid = perf_u32(body);
        origin.tid = perf_u32(body);
    }
    origin.time_ns = word_if(body, fields & FIELD_TIME);
    word_if(body, fields & FIELD_ADDRESS);
    if (fields & FIELD_ID)
        *id = perf_u64(body);
    word_if(body, fields & FIELD_STREAM_ID);
    if (fields & FIELD_CPU) {
        origin.cpu = perf_u32(body);
        perf_u32(body);
    }
    if (origin.time_ns == UINT64_MAX)
        origin.time_ns = 0;
    return origin;
}

struct perf_origin perf_origin_take(const struct perf_events *events, struct perf_reader *body)
{
    const struct perf_event *event = event_of(events, *body, false);
    if (!event)
        event = perf_events_find(events, 0);
    uint64_t id, fields = event && event->flags & ATTRIBUTE_MARKS_ALL_RECORDS ? event->fields : 0;
    fields &= FIELD_TID | FIELD_TIME | FIELD_ID | FIELD_STREAM_ID | FIELD_CPU | FIELD_IDENTIFIER;
    struct perf_reader trailer = *body;
    *body = perf_slice(&trailer, trailer.in.left - size_of(fields), 1);
    return read_origin(event, fields, &trailer, &id);
}

static struct perf_reader take_readings(struct perf_reader *body, uint64_t format)
{
    size_t times_size = size_of(format & (READING_ENABLED | READING_RUNNING));
    size_t item_size = 8 + size_of(format & (READING_ID | READING_LOST));
    if (!(format & READING_GROUP))
        return perf_slice(body, 1, item_size + times_size);
    uint64_t count = perf_u64(body);
    reader_bytes(&body->in, times_size);
    return perf_slice(body, count, item_size);
}

static void skip_branches(struct perf_reader *body, uint64_t format)
{
    uint64_t count = perf_u64(body);
    word_if(body, format & BRANCHES_HAVE_INDEX);
    perf_slice(body, count, format & BRANCHES_HAVE_COUNTERS ? 32 : 24);
}

static void read_user_state(const struct perf_event *event, struct perf_reader *body,
                            struct perf_sample *sample)
{
    uint64_t abi = word_if(body, event->fields & FIELD_REGISTERS);
    sample->is_32_bit = abi == REGISTERS_OF_32_BITS;
    sample->registers = perf_slice(body, abi ? size_of(event->register_mask) : 0, 1);
    sample->stack = reader_bytes(&body->in, word_if(body, event->fields & FIELD_STACK));
    sample->has_stack = abi && event->fields & FIELD_STACK;
    uint64_t copied = word_if(body, sample->stack.size);
    /* The kernel shortens the room to fit a record; simpleperf, to what it holds. */
    sample->is_stack_full =
        copied && copied >= sample->stack.size && copied + 1024 >= MIN(event->stack_size, 63 << 10);
    sample->stack.size = (size_t)MIN(copied, sample->stack.size);
}

bool perf_sample_read(const struct perf_events *events, struct perf_reader body,
                      struct perf_sample *sample)
{
    const struct perf_event *event = event_of(events, body, true);
    if (!event)
        return false;
    uint64_t fields = event->fields;
    *sample = (struct perf_sample){.id = word_if(&body, fields & FIELD_IDENTIFIER)};
    sample->ip = word_if(&body, fields & FIELD_IP);
    sample->origin = read_origin(event, fields, &body, &sample->id);
    sample->period = fields & FIELD_PERIOD                    ? perf_u64(&body)
                     : event->flags & ATTRIBUTE_HAS_FREQUENCY ? 1
                                                              : event->period;
    if (fields & FIELD_READ)
        sample->readings = take_readings(&body, event->reading_format);
    if (fields & FIELD_CHAIN)
        sample->chain = perf_slice(&body, perf_u64(&body), 8);
    if (fields & FIELD_RAW)
        perf_slice(&body, perf_u32(&body), 1);
    if (fields & FIELD_BRANCHES)
        skip_branches(&body, event->branch_format);
    read_user_state(event, &body, sample);
    return !body.in.failed;
}

void perf_sample_values(struct perf_events *events, const struct perf_sample *sample,
                        event_value_list *values)
{
    const struct perf_event *leader = sample->origin.event;
    uint64_t format = leader->reading_format;
    values->count = 0;
    if (!(leader->fields & FIELD_READ) || !(format & READING_ID)) {
        vector_push(values,
                    (struct event_value){(uint32_t)(leader - events->list.items), sample->period});
        return;
    }
    for (struct perf_reader readings = sample->readings; readings.in.left;) {
        uint64_t reading = perf_u64(&readings);
        if (!(format & READING_GROUP))
            reader_bytes(&readings.in, size_of(format & (READING_ENABLED | READING_RUNNING)));
        uint64_t id = perf_u64(&readings);
        word_if(&readings, format & READING_LOST);
        /* An inherited counter has its parent's id, and counts for each thread apart. */
        uint64_t key = hash_pair(id, leader->flags & ATTRIBUTE_INHERITS ? sample->origin.tid : 0);
        uint64_t last = map_get(&events->readings, key);
        map_put(&events->readings, key, reading);
        const struct perf_event *event = perf_events_find(events, id);
        if (event && reading != last)
            vector_push(values, (struct event_value){(uint32_t)(event - events->list.items),
                                                     reading > last ? reading - last : reading});
    }
}
