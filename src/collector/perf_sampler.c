#include "collector/perf_sampler.h"

#include "base/io.h"
#include "collector/perf_attach.h"
#include "collector/procfs.h"
#include "collector/registers.h"

#include <errno.h>
#include <unistd.h>

/* Long enough for a thread that was being made to be finished. */
#define SETTLING_NS (30 * NS_PER_MS)
/* What a restarted service can run unseen. */
#define CGROUP_CHECK_INTERVAL_NS (20 * NS_PER_MS)

struct perf_sampler {
    struct sampler base;
    const struct subject *subject;
    struct perf_limits limits;
    struct perf_parser parser;
    struct perf_buffers buffers;
    struct perf_watches watches;
    struct perf_attach attach;
    int cgroup_fd;
    bool is_enabled;
    uint64_t settle_at_ns, check_cgroup_at_ns; /* UINT64_MAX for never */
    uint64_t own_samples, foreign_samples;
    uint64_t counted_ns;
};

static struct perf_attributes clock_attributes(const struct perf_sampler *sampler)
{
    return (struct perf_attributes){
        .type = PERF_TYPE_SOFTWARE,
        .config = PERF_CPU_CLOCK,
        .sample_period = sampler->parser.period_ns,
        .sample_type = perf_sample_type(&sampler->parser),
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
        .flags = PERF_EXCLUDE_KERNEL | PERF_SAMPLE_ID_ALL | PERF_MMAP | PERF_MMAP2 | PERF_BUILD_ID |
                 PERF_COMM | PERF_COMM_EXEC | PERF_TASK,
    };
}

static bool can_open(const struct perf_sampler *sampler, int pid, uint64_t flags)
{
    struct perf_attributes attributes = {.type = PERF_TYPE_SOFTWARE,
                                         .config = PERF_CPU_CLOCK,
                                         .flags = PERF_DISABLED | PERF_EXCLUDE_KERNEL | flags};
    SCOPED(vector) u32_vector online = {0};
    procfs_online_cpus(&online);
    struct perf_place place = {pid, online.count ? (int)online.items[0] : 0, 0};
    SCOPED(fd) int fd = perf_event_open(&sampler->limits, attributes, place);
    return fd >= 0;
}

static void choose_attributes(struct perf_sampler *sampler)
{
    const struct subject *subject = sampler->subject;
    struct perf_attributes clock = clock_attributes(sampler), side_band = side_band_attributes();
    uint64_t inheritance = subject_is_wide(subject) ? 0 : PERF_INHERIT;
    /* Before Linux 5.13 the children have events too, and admit() turns their samples away. */
    if (subject->skips_children && can_open(sampler, 0, PERF_INHERIT | PERF_INHERIT_THREAD))
        inheritance |= PERF_INHERIT_THREAD;
    clock.flags |= inheritance | (subject_is_wide(subject) ? PERF_EXCLUDE_IDLE : 0);
    side_band.flags |= inheritance;
    if (subject->kind == SUBJECT_LAUNCH) {
        clock.flags |= sampler->parser.recorder->request->starts_paused ? 0 : PERF_ENABLE_ON_EXEC;
        side_band.flags |= PERF_DISABLED | PERF_ENABLE_ON_EXEC;
    }
    sampler->watches = (struct perf_watches){.limits = &sampler->limits,
                                             .buffers = &sampler->buffers,
                                             .clock = clock,
                                             .side_band = side_band};
}

/*
 * The kernel filters by cgroup only where its perf_event controller is at work. It is not in
 * systemd's version 1 hierarchy, nor in version 2 before any other controller was enabled there.
 * Then the whole system is sampled, and the recorder filters.
 */
static struct error *watch_cgroup(struct perf_sampler *sampler)
{
    const struct cgroup *cgroup = &sampler->subject->cgroup;
    if (cgroup->has_perf_controller &&
        perf_watches_add(&sampler->watches, sampler->cgroup_fd, PERF_PID_IS_CGROUP))
        return NULL;
    sampler->check_cgroup_at_ns = UINT64_MAX;
    sampler->parser.recorder->filter.cgroup = cgroup;
    return perf_watches_add(&sampler->watches, -1, 0) ? NULL : perf_event_error(0);
}

static struct error *watch_subject(struct perf_sampler *sampler)
{
    const struct subject *subject = sampler->subject;
    choose_attributes(sampler);
    if (subject->kind == SUBJECT_PROCESS) {
        sampler->attach = (struct perf_attach){.subject = subject,
                                               .watches = &sampler->watches,
                                               .buffers = &sampler->buffers,
                                               .parser = &sampler->parser};
        return perf_attach_start(&sampler->attach);
    }
    if (subject->kind == SUBJECT_CGROUP) {
        if (!cgroup_reopen(&subject->cgroup, &sampler->cgroup_fd))
            return error_errno("cannot open %s", subject->cgroup.directory);
        sampler->check_cgroup_at_ns = 0;
        return watch_cgroup(sampler);
    }
    bool is_system = subject->kind == SUBJECT_SYSTEM;
    if (!perf_watches_add(&sampler->watches, is_system ? -1 : (int)subject->pid, 0))
        return perf_event_error(is_system ? 0 : 2);
    return NULL;
}

static bool admit(void *context, struct sample_origin origin)
{
    struct perf_sampler *sampler = context;
    struct recorder *recorder = sampler->parser.recorder;
    if (!recorder_follows(recorder, origin.ids.pid)) {
        sampler->foreign_samples++;
        return false;
    }
    sampler->own_samples++;
    return sampler->subject->kind != SUBJECT_PROCESS ||
           !perf_watches_is_double(&sampler->watches,
                                   recorder_thread(recorder, origin.ids, origin.time_ns),
                                   origin.event_id);
}

static uint64_t prepare(struct sampler *base, poll_list *waits)
{
    const struct perf_sampler *sampler = (struct perf_sampler *)base;
    FOR_EACH (rings, &sampler->buffers.cpus) {
        poll_list_add(waits, rings->samples.fd, POLLIN);
        poll_list_add(waits, rings->side_band.fd, POLLIN);
    }
    uint64_t next_ns = MIN(sampler->settle_at_ns, sampler->check_cgroup_at_ns),
             now = monotonic_ns();
    return next_ns - MIN(next_ns, now);
}

static void follow_cgroup(struct perf_sampler *sampler)
{
    if (!cgroup_reopen(&sampler->subject->cgroup, &sampler->cgroup_fd))
        return;
    perf_watches_close(&sampler->watches);
    SCOPED(error) struct error *error = watch_cgroup(sampler);
    if (error)
        encoder_notice(sampler->parser.recorder->encoder, "a restart was not followed: %s",
                       error->message);
    perf_watches_set_enabled(&sampler->watches, sampler->is_enabled);
}

static void drain(struct sampler *base)
{
    struct perf_sampler *sampler = (struct perf_sampler *)base;
    perf_buffers_drain(&sampler->buffers, &sampler->parser);
    uint64_t now = monotonic_ns();
    if (now >= sampler->check_cgroup_at_ns) {
        sampler->check_cgroup_at_ns = now + CGROUP_CHECK_INTERVAL_NS;
        follow_cgroup(sampler);
    }
    if (now >= sampler->settle_at_ns) {
        sampler->settle_at_ns = UINT64_MAX;
        perf_attach_finish(&sampler->attach);
        /* A thread that was being made during the switch may have copied the old state. */
        perf_watches_set_enabled(&sampler->watches, sampler->is_enabled);
    }
}

static void check_for_new_cpus(const struct perf_sampler *sampler)
{
    SCOPED(vector) u32_vector online = {0};
    procfs_online_cpus(&online);
    FOR_EACH (cpu, &online) {
        if (subject_covers_cpu(sampler->subject, *cpu) &&
            !perf_buffers_cover(&sampler->buffers, *cpu)) {
            encoder_notice(sampler->parser.recorder->encoder,
                           "CPUs were added during the run, and the program's time on them was "
                           "neither sampled nor counted; collect again while they are online");
            return;
        }
    }
}

static uint64_t cpu_time_ns(const struct perf_sampler *sampler, uint64_t clock_ns)
{
    uint64_t period_ns = sampler->parser.period_ns;
    /* A CPU's clock runs on while it idles, so only the samples tell how long it was busy. */
    if (sampler->subject->kind == SUBJECT_SYSTEM)
        return (sampler->own_samples + sampler->buffers.samples_lost.recorded) * period_ns;
    if (sampler->parser.recorder->filter.cgroup)
        return sampler->own_samples * period_ns;
    return clock_ns - MIN(clock_ns, sampler->foreign_samples * period_ns);
}

static void account(struct sampler *base)
{
    struct perf_sampler *sampler = (struct perf_sampler *)base;
    struct recorder *recorder = sampler->parser.recorder;
    struct watch_totals totals = perf_watches_read(&sampler->watches);
    perf_buffers_account(&sampler->buffers, recorder, totals.samples_lost, totals.side_band_lost);
    check_for_new_cpus(sampler);
    uint64_t total_ns = cpu_time_ns(sampler, totals.clock_ns);
    uint64_t more_ns = total_ns - MIN(total_ns, sampler->counted_ns);
    sampler->counted_ns += more_ns;
    encoder_count(recorder->encoder, recorder_time(recorder, monotonic_ns()),
                  &(struct event_count){0, more_ns, more_ns, more_ns});
}

static void set_enabled(struct sampler *base, bool is_enabled)
{
    struct perf_sampler *sampler = (struct perf_sampler *)base;
    sampler->is_enabled = is_enabled;
    perf_watches_set_enabled(&sampler->watches, is_enabled);
    sampler->settle_at_ns = monotonic_ns() + SETTLING_NS;
}

static void close_events(struct perf_sampler *sampler)
{
    perf_attach_cleanup(&sampler->attach);
    perf_watches_close(&sampler->watches);
    fd_cleanup(&sampler->cgroup_fd);
    perf_buffers_cleanup(&sampler->buffers);
}

static void close_sampler(struct sampler *base)
{
    struct perf_sampler *sampler = (struct perf_sampler *)base;
    close_events(sampler);
    vector_free(&sampler->parser.chain);
    map_cleanup(&sampler->parser.old_execs.renamed_ns);
    free(sampler);
}

DEFINE_CLEANUP(sampler, struct sampler *, close_sampler)

/* One event that asks for all that any of ours will. */
static struct error *probe_limits(struct perf_sampler *sampler, uint32_t cpu)
{
    /* First, so that a refusal names the setting that this subject needs. */
    if (subject_is_wide(sampler->subject) && !can_open(sampler, -1, 0) && errno == EACCES)
        return perf_event_error(0);
    struct perf_attributes all = clock_attributes(sampler);
    all.config = PERF_DUMMY;
    all.read_format = PERF_FORMAT_LOST;
    all.flags |= side_band_attributes().flags & ~PERF_EXCLUDE_KERNEL;
    return perf_limits_probe(&sampler->limits, all, (int)cpu);
}

static struct error *open_events(struct perf_sampler *sampler, const u32_vector *online,
                                 const u32_vector *offline)
{
    close_events(sampler);
    perf_buffers_add_cpus(&sampler->buffers, online, false, sampler->subject);
    perf_buffers_add_cpus(&sampler->buffers, offline, true, sampler->subject);
    TRY(perf_buffers_open(&sampler->buffers, &sampler->limits, &sampler->parser));
    return watch_subject(sampler);
}

static void describe(const struct perf_sampler *sampler)
{
    sampler_describe(sampler->parser.recorder, "perf", sampler->parser.stack_size,
                     &(struct event_info){"cpu-clock", UNIT_NANOSECONDS,
                                          sampler->limits.is_user_only ? EVENT_USER_ONLY : 0,
                                          sampler->parser.period_ns});
}

struct error *perf_sampler_open(struct recorder *recorder, const struct subject *subject,
                                struct sampler **out)
{
    static const struct sampler_operations operations = {prepare,     drain,         account,
                                                         set_enabled, close_sampler, NULL};
    struct perf_sampler *sampler = xcalloc(1, sizeof *sampler);
    SCOPED(sampler) struct sampler *base = &sampler->base;
    base->operations = &operations;
    sampler->subject = subject;
    sampler->cgroup_fd = -1;
    sampler->check_cgroup_at_ns = sampler->settle_at_ns = UINT64_MAX;
    sampler->buffers.admit = admit;
    sampler->buffers.context = sampler;
    sampler->parser.recorder = recorder;
    sampler->parser.period_ns = recorder->request->interval_ns;
    sampler->parser.stack_size = recorder->request->collects_stacks ? STACK_SIZE_MAX : 0;
    SCOPED(vector) u32_vector online = {0};
    SCOPED(vector) u32_vector offline = {0};
    procfs_online_cpus(&online);
    if (!subject_is_wide(subject)) /* only a thread's events can wait for their CPU */
        procfs_offline_cpus(&online, &offline);
    TRY(probe_limits(sampler, online.count ? online.items[0] : 0));
    sampler->parser.old_execs.is_needed = sampler->limits.missing_flags & PERF_COMM_EXEC;
    /* Phones and boards wake CPUs under load, when it is too late to give the children events. */
    if (!offline.count || !succeeded(open_events(sampler, &online, &offline)))
        TRY(open_events(sampler, &online, &(u32_vector){0}));
    describe(sampler);
    if (subject->kind == SUBJECT_PROCESS)
        sampler->settle_at_ns = monotonic_ns() + SETTLING_NS;
    *out = TAKE(base);
    return NULL;
}
