#include "collector/perf_buffers.h"

#include "base/io.h"

#include <errno.h>
#include <unistd.h>

enum {
    RING_SIZE_MAX = 8 << 20,
    RING_SIZE_WITHOUT_STACKS = 256 << 10,
    RING_SIZE_MIN = 16 << 10,
    RINGS_TOTAL_MAX = 512 << 20,
    SIDE_BAND_SIZE_MAX = 256 << 10,
    /* A ring must outlast the collector's wait for a CPU. */
    RING_LASTS_MS = 16,
    SAMPLES_IN_RING_MIN = 8,
    SAMPLES_IN_RING_MAX = 128,
};

static size_t wanted_ring_size(const struct request *request, size_t cpu_count)
{
    uint64_t memory = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
    uint64_t share = MIN(memory / 32, RINGS_TOTAL_MAX) / (cpu_count ? cpu_count : 1);
    size_t size = request->collects_stacks ? RING_SIZE_MAX : RING_SIZE_WITHOUT_STACKS;
    while (size > share && size > RING_SIZE_WITHOUT_STACKS)
        size /= 2;
    return size;
}

static void close_rings(struct perf_buffers *buffers)
{
    FOR_EACH (rings, &buffers->cpus) {
        perf_ring_close(&rings->samples);
        perf_ring_close(&rings->side_band);
    }
}

static bool open_rings(struct perf_buffers *buffers, const struct perf_limits *limits,
                       size_t online_size)
{
    /* Most offline CPUs stay so, and must not use up the locked memory. */
    size_t offline_size = MAX(online_size / 8, MIN(online_size, RING_SIZE_WITHOUT_STACKS));
    FOR_EACH (rings, &buffers->cpus) {
        size_t size = rings->was_offline ? offline_size : online_size;
        size_t side_band_size = MIN(MAX(size / 8, RING_SIZE_MIN), SIDE_BAND_SIZE_MAX);
        size = rings->is_sampled ? size : RING_SIZE_MIN;
        /* Side-band wakes us at once, to open a mapped file before it can vanish. */
        if (!perf_ring_open(&rings->side_band, limits, (int)rings->cpu, side_band_size, 1) ||
            !perf_ring_open(&rings->samples, limits, (int)rings->cpu, size, (uint32_t)size / 8)) {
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
        online_count += !rings->was_offline && rings->is_sampled;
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

static void find_next_sample(struct perf_buffers *buffers, struct perf_parser *parser,
                             struct cpu_rings *rings)
{
    struct perf_record record;
    rings->next_sample_ns = UINT64_MAX;
    for (; perf_ring_peek(&rings->samples, PERF_SAMPLE_PREFIX_SIZE, &buffers->scratch, &record);
         perf_ring_advance(&rings->samples)) {
        if (record.type == PERF_RECORD_SAMPLE) {
            rings->next_sample_ns = perf_sample_time(parser, &record);
            return;
        }
        if (record.type == PERF_RECORD_LOST)
            take_loss(&buffers->samples_lost, parser->recorder, LOSS_RING_FULL, &record);
        if (record.type == PERF_RECORD_THROTTLE)
            recorder_lose(parser->recorder, LOSS_THROTTLED, 1);
    }
}

static void find_next_side_band(struct perf_buffers *buffers, struct perf_parser *parser,
                                struct cpu_rings *rings)
{
    struct perf_record record;
    rings->next_side_band_ns = UINT64_MAX;
    for (; perf_ring_peek(&rings->side_band, SIZE_MAX, &buffers->scratch, &record);
         perf_ring_advance(&rings->side_band)) {
        if (record.type != PERF_RECORD_LOST) {
            rings->next_side_band_ns = perf_side_band_time(parser, &record);
            return;
        }
        take_loss(&buffers->side_band_lost, parser->recorder, LOSS_SIDE_BAND, &record);
    }
}

static uint64_t next_time(const struct cpu_rings *rings)
{
    return MIN(rings->next_sample_ns, rings->next_side_band_ns);
}

/* NULL if no record is as early as the horizon. */
static struct cpu_rings *earliest(struct perf_buffers *buffers, uint64_t horizon)
{
    struct cpu_rings *first = NULL;
    FOR_EACH (rings, &buffers->cpus)
        if (first ? next_time(rings) < next_time(first) : next_time(rings) <= horizon)
            first = rings;
    return first;
}

static void find_next_records(struct perf_buffers *buffers, struct perf_parser *parser)
{
    FOR_EACH (rings, &buffers->cpus) {
        find_next_sample(buffers, parser, rings);
        find_next_side_band(buffers, parser, rings);
    }
}

void perf_buffers_drain(struct perf_buffers *buffers, struct perf_parser *parser)
{
    /* Later records wait: an exec or an exit must not overtake samples that are not yet visible. */
    uint64_t horizon = buffers->has_own_clock ? UINT64_MAX - 1 : monotonic_ns();
    FOR_EACH (rings, &buffers->cpus)
        perf_ring_note_head(&rings->samples);
    FOR_EACH (rings, &buffers->cpus)
        perf_ring_note_head(&rings->side_band);
    find_next_records(buffers, parser);
    uint64_t noted_ns = monotonic_ns();
    for (struct cpu_rings *rings; (rings = earliest(buffers, horizon));) {
        /* No record comes from the future, so the offset closes in on the true one from above. */
        if (buffers->has_own_clock && (!parser->clock_offset_ns || next_time(rings) > noted_ns)) {
            parser->clock_offset_ns += noted_ns - next_time(rings);
            find_next_records(buffers, parser);
        }
        struct perf_record record;
        if (rings->next_side_band_ns <= rings->next_sample_ns) {
            perf_ring_peek(&rings->side_band, SIZE_MAX, &buffers->scratch, &record);
            perf_parse_side_band(parser, &record);
            perf_ring_advance(&rings->side_band);
            find_next_side_band(buffers, parser, rings);
        } else {
            perf_ring_peek(&rings->samples, SIZE_MAX, &buffers->scratch, &record);
            const struct planned_event *event =
                buffers->admit(buffers->context, perf_sample_origin(parser, &record));
            if (event)
                perf_parse_sample(parser, event, &record, rings->cpu);
            perf_ring_advance(&rings->samples);
            find_next_sample(buffers, parser, rings);
        }
    }
}

void perf_buffers_cleanup(struct perf_buffers *buffers)
{
    close_rings(buffers);
    vector_free(&buffers->cpus);
    buffer_cleanup(&buffers->scratch);
}
