#include "collector/perf_sampler.h"

#include "base/io.h"
#include "collector/perf_buffers.h"
#include "collector/procfs.h"
#include "collector/registers.h"

#include <errno.h>
#include <unistd.h>

/* The two events that watch one thread, and all that it starts, on one CPU. */
struct watch {
    int clock_fd, side_band_fd;
};

struct perf_sampler {
    struct sampler base;
    struct perf_limits limits;
    struct perf_parser parser;
    struct perf_buffers buffers;
    VECTOR(struct watch) watches;
    uint64_t counted_ns;
};

static struct perf_attributes clock_attributes(const struct perf_sampler *sampler)
{
    return (struct perf_attributes){
        .type = PERF_TYPE_SOFTWARE,
        .config = PERF_CPU_CLOCK,
        .sample_period = sampler->parser.period_ns,
        .sample_type = perf_sample_type(&sampler->parser),
        .read_format = PERF_FORMAT_LOST,
        .flags = PERF_DISABLED | PERF_EXCLUDE_USER_CHAIN,
        .sample_regs_user = sampler->parser.stack_size ? perf_register_mask() : 0,
        .sample_stack_user = (uint32_t)sampler->parser.stack_size,
    };
}

/* An event of its own, because a disabled one reports no mappings or threads. */
static struct perf_attributes side_band_attributes(void)
{
    return (struct perf_attributes){
        .type = PERF_TYPE_SOFTWARE,
        .config = PERF_DUMMY,
        .sample_type = perf_side_band_type(),
        .read_format = PERF_FORMAT_LOST,
        .flags = PERF_DISABLED | PERF_EXCLUDE_KERNEL | PERF_SAMPLE_ID_ALL | PERF_MMAP | PERF_MMAP2 |
                 PERF_BUILD_ID | PERF_COMM | PERF_COMM_EXEC | PERF_TASK,
    };
}

static int open_into(const struct perf_sampler *sampler, struct perf_attributes attributes,
                     struct perf_place place, const struct perf_ring *ring)
{
    SCOPED(fd) int fd = perf_event_open(&sampler->limits, attributes, place);
    return fd >= 0 && ioctl(fd, PERF_IOCTL_SET_OUTPUT, ring->fd) == 0 ? fd_take(&fd) : -1;
}

static struct error *watch_launch(struct perf_sampler *sampler, uint32_t pid)
{
    struct perf_attributes clock = clock_attributes(sampler), side_band = side_band_attributes();
    clock.flags |=
        PERF_INHERIT | (sampler->parser.recorder->request->starts_paused ? 0 : PERF_ENABLE_ON_EXEC);
    side_band.flags |= PERF_INHERIT | PERF_ENABLE_ON_EXEC;
    FOR_EACH (rings, &sampler->buffers.cpus) {
        struct perf_place place = {(int)pid, (int)rings->cpu, 0};
        struct watch watch = {-1, open_into(sampler, side_band, place, &rings->side_band)};
        if (watch.side_band_fd >= 0)
            watch.clock_fd = open_into(sampler, clock, place, &rings->samples);
        vector_push(&sampler->watches, watch);
        if (watch.clock_fd < 0)
            return perf_event_error(2);
    }
    return NULL;
}

static uint64_t prepare(struct sampler *base, poll_list *waits)
{
    FOR_EACH (rings, &((struct perf_sampler *)base)->buffers.cpus) {
        poll_list_add(waits, rings->samples.fd, POLLIN);
        poll_list_add(waits, rings->side_band.fd, POLLIN);
    }
    return UINT64_MAX;
}

static void drain(struct sampler *base)
{
    struct perf_sampler *sampler = (struct perf_sampler *)base;
    perf_buffers_drain(&sampler->buffers, &sampler->parser);
}

/* An event's totals, with all that inherited it. */
struct reading {
    uint64_t value, lost;
};

static void add_reading(struct reading *sum, int fd)
{
    struct reading reading = {0};
    if (read(fd, &reading, sizeof reading) > 0) {
        sum->value += reading.value;
        sum->lost += reading.lost;
    }
}

static void check_for_new_cpus(const struct perf_sampler *sampler)
{
    SCOPED(vector) u32_vector online = {0};
    procfs_online_cpus(&online);
    FOR_EACH (cpu, &online) {
        if (!perf_buffers_cover(&sampler->buffers, *cpu)) {
            encoder_notice(sampler->parser.recorder->encoder,
                           "CPUs were added during the run, and the program's time on them was "
                           "neither sampled nor counted; collect again while they are online");
            return;
        }
    }
}

static void account(struct sampler *base)
{
    struct perf_sampler *sampler = (struct perf_sampler *)base;
    struct recorder *recorder = sampler->parser.recorder;
    struct reading clock = {0}, side_band = {0};
    FOR_EACH (watch, &sampler->watches) {
        add_reading(&clock, watch->clock_fd);
        add_reading(&side_band, watch->side_band_fd);
    }
    perf_buffers_account(&sampler->buffers, recorder, clock.lost, side_band.lost);
    check_for_new_cpus(sampler);
    uint64_t more_ns = clock.value - MIN(clock.value, sampler->counted_ns);
    sampler->counted_ns += more_ns;
    encoder_count(recorder->encoder, recorder_time(recorder, monotonic_ns()),
                  &(struct event_count){0, more_ns, more_ns, more_ns});
}

static void set_enabled(struct sampler *base, bool is_enabled)
{
    FOR_EACH (watch, &((struct perf_sampler *)base)->watches)
        ioctl(watch->clock_fd, is_enabled ? PERF_IOCTL_ENABLE : PERF_IOCTL_DISABLE, 0);
}

static void close_events(struct perf_sampler *sampler)
{
    FOR_EACH (watch, &sampler->watches) {
        fd_cleanup(&watch->clock_fd);
        fd_cleanup(&watch->side_band_fd);
    }
    vector_free(&sampler->watches);
    perf_buffers_cleanup(&sampler->buffers);
}

static void close_sampler(struct sampler *base)
{
    struct perf_sampler *sampler = (struct perf_sampler *)base;
    close_events(sampler);
    vector_free(&sampler->parser.chain);
    free(sampler);
}

DEFINE_CLEANUP(sampler, struct sampler *, close_sampler)

/* One event that asks for all that any of ours will. */
static struct error *probe_limits(struct perf_sampler *sampler, uint32_t cpu)
{
    struct perf_attributes all = clock_attributes(sampler);
    all.config = PERF_DUMMY;
    all.flags |= side_band_attributes().flags & ~PERF_EXCLUDE_KERNEL;
    return perf_limits_probe(&sampler->limits, all, (int)cpu);
}

static struct error *open_events(struct perf_sampler *sampler, uint32_t pid,
                                 const u32_vector *online, const u32_vector *offline)
{
    close_events(sampler);
    perf_buffers_add_cpus(&sampler->buffers, online, false);
    perf_buffers_add_cpus(&sampler->buffers, offline, true);
    TRY(perf_buffers_open(&sampler->buffers, &sampler->limits, &sampler->parser));
    return watch_launch(sampler, pid);
}

static void describe(const struct perf_sampler *sampler)
{
    struct encoder *encoder = sampler->parser.recorder->encoder;
    SCOPED(heap) char *stack_size = xasprintf("%zu", sampler->parser.stack_size);
    encoder_property(encoder, "sampler", "perf");
    encoder_property(encoder, "stack_size", stack_size);
    encoder_add_event(encoder,
                      &(struct event_info){"cpu-clock", UNIT_NANOSECONDS,
                                           sampler->limits.is_user_only ? EVENT_USER_ONLY : 0,
                                           sampler->parser.period_ns});
}

struct error *perf_sampler_open(struct recorder *recorder, uint32_t pid, struct sampler **out)
{
    static const struct sampler_operations operations = {prepare, drain, account, set_enabled,
                                                         close_sampler};
    struct perf_sampler *sampler = xcalloc(1, sizeof *sampler);
    SCOPED(sampler) struct sampler *base = &sampler->base;
    base->operations = &operations;
    sampler->parser.recorder = recorder;
    sampler->parser.period_ns = recorder->request->interval_ns;
    sampler->parser.stack_size = recorder->request->collects_stacks ? STACK_SIZE_MAX : 0;
    SCOPED(vector) u32_vector online = {0};
    SCOPED(vector) u32_vector offline = {0};
    procfs_online_cpus(&online);
    procfs_offline_cpus(&online, &offline);
    TRY(probe_limits(sampler, online.count ? online.items[0] : 0));
    /* Phones and boards wake CPUs under load, when it is too late to give the children events. */
    if (!offline.count || !succeeded(open_events(sampler, pid, &online, &offline)))
        TRY(open_events(sampler, pid, &online, &(u32_vector){0}));
    describe(sampler);
    *out = TAKE(base);
    return NULL;
}
