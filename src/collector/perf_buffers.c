#include "collector/perf_buffers.h"

#include "base/io.h"
#include "collector/procfs.h"
#include "collector/switch_events.h"

#include <errno.h>
#include <unistd.h>

enum {
    RING_SIZE_MAX = 8 << 20,
    RING_SIZE_WITHOUT_STACKS = 256 << 10,
    RING_SIZE_MIN = 16 << 10,
    RINGS_TOTAL_MAX = 512 << 20,
    SIDE_BAND_SIZE_ENOUGH = 256 << 10,
    SWITCHES_SIZE_MAX = 4 << 20,
    SWITCH_RECORD_ROOM = 128, /* for one, and the record of a loss before it */
    /* A ring must outlast the collector's wait for a CPU. */
    RING_LASTS_MS = 16,
    SAMPLES_IN_RING_MIN = 8,
    SAMPLES_IN_RING_MAX = 128,
    /* No CPU writes mappings faster, so a ring of 256 KB can be left alone for 4 ms. */
    SIDE_BAND_NS_A_BYTE = 16,
    /* What a configure script spends between one test program and the next. */
    PROMPT_WAKES = 256,
};

static size_t wanted_ring_size(const struct request *request, size_t cpu_count)
{
    uint64_t memory = procfs_memory_size();
    uint64_t share = MIN(memory / 32, RINGS_TOTAL_MAX) / (cpu_count ? cpu_count : 1);
    size_t size = request->collects_stacks ? RING_SIZE_MAX : RING_SIZE_WITHOUT_STACKS;
    while (size > share && size > RING_SIZE_WITHOUT_STACKS)
        size /= 2;
    return size;
}

static void close_rings(struct perf_buffers *buffers)
{
    FOR_EACH (rings, &buffers->cpus)
        FOR_EACH_IN_ARRAY (ring, rings->by_role)
            perf_ring_close(ring);
}

static bool open_cpu_rings(const struct switch_events *switches, const struct perf_limits *limits,
                           struct cpu_rings *rings, size_t size)
{
    bool has_stacks = switches && switches->tracker.recorder->request->collects_stacks;
    const size_t sizes[RING_ROLE_COUNT] = {
        [RING_SAMPLES] = rings->is_sampled ? size : RING_SIZE_MIN,
        [RING_SWITCH_STACKS] = switches && switches->tracker.has_exact_stacks ? size : 0,
        [RING_SWITCHES] = switches ? MIN(has_stacks ? size / 2 : size * 4, SWITCHES_SIZE_MAX) : 0,
        [RING_SIDE_BAND] =
            MAX(MIN(MAX(size / 8, RING_SIZE_MIN), SIDE_BAND_SIZE_ENOUGH), size / 16)};
    /* Side-band wakes us at once, to open a mapped file before it can vanish. */
    for (enum ring_role role = 0; role < RING_ROLE_COUNT; role++)
        if (sizes[role] &&
            !perf_ring_open(&rings->by_role[role], limits, (int)rings->cpu, sizes[role],
                            role == RING_SIDE_BAND ? 1 : (uint32_t)sizes[role] / 8))
            return false;
    return true;
}

static bool open_rings(struct perf_buffers *buffers, const struct perf_limits *limits,
                       size_t online_size)
{
    /* Most offline CPUs stay so, and must not use up the locked memory. */
    size_t offline_size = MAX(online_size / 8, MIN(online_size, RING_SIZE_WITHOUT_STACKS));
    FOR_EACH (rings, &buffers->cpus) {
        if (!open_cpu_rings(buffers->switches, limits, rings,
                            rings->was_offline ? offline_size : online_size)) {
            int cause = errno;
            close_rings(buffers);
            errno = cause;
            return false;
        }
    }
    return true;
}

static size_t stack_size_for(const struct request *request, size_t sampled_events, size_t ring_size)
{
    if (!request->collects_stacks)
        return 0;
    if (request->stack_size)
        return (size_t)MIN(request->stack_size, ring_size / 2);
    uint64_t samples = RING_LASTS_MS * NS_PER_MS * sampled_events / request->interval_ns;
    samples = MIN(MAX(samples, SAMPLES_IN_RING_MIN), SAMPLES_IN_RING_MAX);
    return (size_t)MIN(ring_size / samples & ~UINT64_C(7), STACK_SIZE_MAX);
}

void perf_buffers_add_cpus(struct perf_buffers *buffers, const u32_vector *cpus, bool are_offline,
                           const struct subject *subject)
{
    FOR_EACH (cpu, cpus)
        vector_push(&buffers->cpus,
                    (struct cpu_rings){.cpu = *cpu,
                                       .was_offline = are_offline,
                                       .is_sampled = subject_covers_cpu(subject, *cpu)});
}

bool perf_buffers_cover(const struct perf_buffers *buffers, uint32_t cpu)
{
    FOR_EACH (rings, &buffers->cpus)
        if (rings->cpu == cpu)
            return true;
    return false;
}

struct error *perf_buffers_open(struct perf_buffers *buffers, const struct perf_limits *limits,
                                struct perf_parser *parser)
{
    const struct request *request = parser->recorder->request;
    size_t online_count = 0;
    FOR_EACH (rings, &buffers->cpus)
        online_count += !rings->was_offline && (rings->is_sampled || buffers->switches);
    /* The rings for switches come out of the same share of memory. */
    online_count *= buffers->switches ? 2 : 1;
    buffers->has_own_clock = limits->missing_flags & PERF_USE_CLOCK_ID;
    size_t wanted = wanted_ring_size(request, online_count), size = wanted;
    while (!open_rings(buffers, limits, size)) {
        if (errno != EPERM && errno != ENOMEM)
            return perf_event_error(2);
        if ((size /= 2) < RING_SIZE_MIN)
            return error_errno("cannot lock memory for the sample buffers; raise the limit "
                               "(ulimit -l) or the sysctl kernel.perf_event_mlock_kb");
    }
    parser->stack_size = stack_size_for(request, parser->sampled_events, size);
    uint64_t asked = request->stack_size ? request->stack_size : STACK_SIZE_MAX;
    if (parser->stack_size && parser->stack_size < asked)
        encoder_notice(
            parser->recorder->encoder,
            "stack snapshots were reduced to %zu KB to fit sample buffers of %zu KB a CPU; %s",
            parser->stack_size >> 10, size >> 10,
            size < wanted ? "raise the limit on locked memory (ulimit -l) for deeper stacks"
                          : "a longer --knob sampling-interval leaves room for deeper stacks");
    return NULL;
}

static void record_losses(struct loss_tally *tally, struct recorder *recorder,
                          enum loss_cause cause, uint64_t total)
{
    if (total <= tally->recorded)
        return;
    recorder_lose(recorder, cause, total - tally->recorded);
    tally->recorded = total;
}

static void take_loss(struct loss_tally *tally, struct recorder *recorder, enum loss_cause cause,
                      const struct perf_record *record)
{
    tally->in_rings += perf_lost_count(record);
    record_losses(tally, recorder, cause, tally->in_rings);
}

void perf_buffers_account(struct perf_buffers *buffers, struct recorder *recorder,
                          uint64_t samples_lost, uint64_t side_band_lost)
{
    record_losses(&buffers->samples_lost, recorder, LOSS_RING_FULL, samples_lost);
    record_losses(&buffers->side_band_lost, recorder, LOSS_SIDE_BAND, side_band_lost);
}

/*
 * A ring tells of a loss only with its next record, when the other CPUs' records may have made a
 * long wait out of the gap. So a ring that is found full counts as a loss once it is read that far.
 */
static void check_switch_loss(struct perf_buffers *buffers, struct cpu_rings *rings,
                              bool is_at_lost_record)
{
    bool is_where_full =
        rings->switches_full_at && rings->by_role[RING_SWITCHES].tail == rings->switches_full_at;
    if (is_where_full ? !rings->has_told_fullness : is_at_lost_record)
        switch_events_take_loss(buffers->switches);
    rings->has_told_fullness |= is_where_full;
}

static void find_next(struct perf_buffers *buffers, struct perf_parser *parser,
                      struct cpu_rings *rings, enum ring_role role)
{
    struct perf_ring *ring = &rings->by_role[role];
    bool has_samples = role == RING_SAMPLES || role == RING_SWITCH_STACKS;
    for (;; perf_ring_advance(ring)) {
        struct perf_record record = {0};
        bool has_record = perf_ring_peek(ring, has_samples ? PERF_SAMPLE_PREFIX_SIZE : SIZE_MAX,
                                         &buffers->scratch, &record);
        bool is_loss = record.type == PERF_RECORD_LOST;
        if (role == RING_SWITCHES)
            check_switch_loss(buffers, rings, is_loss);
        if (!has_record || (has_samples ? record.type == PERF_RECORD_SAMPLE : !is_loss)) {
            rings->next_ns[role] = !has_record   ? UINT64_MAX
                                   : has_samples ? perf_sample_time(parser, &record)
                                                 : perf_side_band_time(parser, &record);
            return;
        }
        if (role == RING_SIDE_BAND)
            take_loss(&buffers->side_band_lost, parser->recorder, LOSS_SIDE_BAND, &record);
        if (role == RING_SAMPLES && is_loss)
            take_loss(&buffers->samples_lost, parser->recorder, LOSS_RING_FULL, &record);
        if (role == RING_SAMPLES && record.type == PERF_RECORD_THROTTLE)
            recorder_lose(parser->recorder, LOSS_THROTTLED, 1);
    }
}

/* NULL if no record is as early as the horizon. Of equals, the side-band comes first. */
static struct cpu_rings *earliest(struct perf_buffers *buffers, uint64_t horizon,
                                  enum ring_role *first_role)
{
    struct cpu_rings *first = NULL;
    FOR_EACH (rings, &buffers->cpus) {
        for (enum ring_role role = RING_ROLE_COUNT; role--;) {
            if (first ? rings->next_ns[role] < horizon : rings->next_ns[role] <= horizon) {
                first = rings;
                *first_role = role;
                horizon = rings->next_ns[role];
            }
        }
    }
    return first;
}

static void find_next_records(struct perf_buffers *buffers, struct perf_parser *parser)
{
    FOR_EACH (rings, &buffers->cpus)
        for (enum ring_role role = 0; role < RING_ROLE_COUNT; role++)
            find_next(buffers, parser, rings, role);
}

/* The side-band last, so that it explains all that the others hold. */
static void note_heads(struct perf_buffers *buffers)
{
    for (enum ring_role role = 0; role < RING_ROLE_COUNT; role++) {
        FOR_EACH (rings, &buffers->cpus) {
            struct perf_ring *ring = &rings->by_role[role];
            if (!ring->memory)
                continue;
            perf_ring_note_head(ring);
            if (role == RING_SWITCHES &&
                ring->head - ring->tail + SWITCH_RECORD_ROOM > ring->size) {
                rings->switches_full_at = ring->head;
                rings->has_told_fullness = false;
            }
        }
    }
}

static void take_record(struct perf_buffers *buffers, struct perf_parser *parser,
                        const struct cpu_rings *rings, enum ring_role role)
{
    struct perf_record record;
    perf_ring_peek(&rings->by_role[role], SIZE_MAX, &buffers->scratch, &record);
    if (role == RING_SIDE_BAND) {
        perf_parse_side_band(parser, &record);
    } else if (role == RING_SWITCHES) {
        switch_events_take_switch(buffers->switches, &record);
    } else if (role == RING_SWITCH_STACKS) {
        switch_events_take_stack(buffers->switches, &record);
    } else {
        const struct planned_event *event =
            buffers->admit(buffers->context, perf_sample_origin(parser, &record));
        if (event)
            perf_parse_sample(parser, event, &record, rings->cpu);
    }
}

static uint64_t side_band_rest_ns(const struct perf_buffers *buffers)
{
    /* The last CPU is an offline one if there is any, and those have the smallest rings. */
    return vector_last(&buffers->cpus)->by_role[RING_SIDE_BAND].size * SIDE_BAND_NS_A_BYTE;
}

/*
 * A short process wakes us five times, at a greater cost than all its samples. So when wake-ups go
 * on without bringing a new file to open, the side-band is read only as often as it must be.
 */
static void pay_for_wake(struct perf_buffers *buffers, const struct encoder *encoder,
                         uint64_t now_ns)
{
    uint64_t rest_ns = side_band_rest_ns(buffers);
    uint64_t paid_ns = MAX(buffers->wakes_paid_until_ns, now_ns);
    if (buffers->module_count != encoder_module_count(encoder))
        paid_ns = now_ns;
    buffers->module_count = encoder_module_count(encoder);
    buffers->wakes_paid_until_ns = MIN(paid_ns, now_ns + PROMPT_WAKES * rest_ns) + rest_ns;
}

uint64_t perf_buffers_prepare(const struct perf_buffers *buffers, poll_list *waits)
{
    uint64_t credit_ns = PROMPT_WAKES * side_band_rest_ns(buffers);
    bool rests = buffers->wakes_paid_until_ns > monotonic_ns() + credit_ns;
    FOR_EACH (rings, &buffers->cpus)
        for (enum ring_role role = 0; role < RING_ROLE_COUNT; role++)
            if (rings->by_role[role].memory && !(rests && role == RING_SIDE_BAND))
                poll_list_add(waits, rings->by_role[role].fd, POLLIN);
    return rests ? buffers->wakes_paid_until_ns - credit_ns : UINT64_MAX;
}

uint64_t perf_buffers_drain(struct perf_buffers *buffers, struct perf_parser *parser)
{
    /* Later records wait: an exec or an exit must not overtake samples that are not yet visible. */
    uint64_t horizon = buffers->has_own_clock ? UINT64_MAX - 1 : monotonic_ns();
    note_heads(buffers);
    find_next_records(buffers, parser);
    uint64_t noted_ns = monotonic_ns();
    enum ring_role role = RING_SAMPLES;
    bool had_side_band = false;
    for (struct cpu_rings *rings; (rings = earliest(buffers, horizon, &role));) {
        /* No record comes from the future, so the offset closes in on the true one from above. */
        if (buffers->has_own_clock &&
            (!parser->clock_offset_ns || rings->next_ns[role] > noted_ns)) {
            parser->clock_offset_ns += noted_ns - rings->next_ns[role];
            find_next_records(buffers, parser);
        }
        had_side_band |= role == RING_SIDE_BAND;
        take_record(buffers, parser, rings, role);
        perf_ring_advance(&rings->by_role[role]);
        find_next(buffers, parser, rings, role);
    }
    if (had_side_band)
        pay_for_wake(buffers, parser->recorder->encoder, noted_ns);
    return MIN(horizon, noted_ns);
}

void perf_buffers_cleanup(struct perf_buffers *buffers)
{
    close_rings(buffers);
    vector_free(&buffers->cpus);
    buffer_cleanup(&buffers->scratch);
}
