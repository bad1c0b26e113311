#include "collector/perf_sampler.h"

#include "base/io.h"
#include "collector/event_choice.h"
#include "collector/perf_attach.h"
#include "collector/perf_counts.h"
#include "collector/procfs.h"
#include "collector/switch_events.h"
#include "events/analysis.h"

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
    perf_plan plan;
    struct perf_parser parser;
    struct perf_buffers buffers;
    struct perf_watches watches;
    struct perf_attach attach;
    int cgroup_fd;
    bool is_enabled;
    uint64_t settle_at_ns, check_cgroup_at_ns; /* UINT64_MAX for never */
};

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

/* Adds to each planned event what the subject and the rings decide. */
static void complete_plan(struct perf_sampler *sampler)
{
    const struct subject *subject = sampler->subject;
    bool is_wide = subject_is_wide(subject);
    bool starts_paused = sampler->parser.recorder->request->starts_paused;
    uint64_t inheritance = is_wide ? 0 : PERF_INHERIT;
    /* Before Linux 5.13 the children have events too, and admit() turns their samples away. */
    if (subject->skips_children && can_open(sampler, 0, PERF_INHERIT | PERF_INHERIT_THREAD))
        inheritance |= PERF_INHERIT_THREAD;
    FOR_EACH (event, &sampler->plan) {
        struct perf_attributes *attributes = &event->attributes;
        attributes->flags |= inheritance;
        if (event->info.name && planned_is_sampled(event))
            perf_shape_samples(&sampler->parser, attributes);
        if (event->ring == RING_SWITCH_STACKS)
            switch_events_shape(&sampler->parser, attributes);

        if (is_wide && event->info.unit == UNIT_NANOSECONDS)
            attributes->flags |= PERF_EXCLUDE_IDLE;
        if (event->leader_distance) /* a member starts and stops with its leader */
            continue;
        if (!planned_is_side_band(event) || subject->kind == SUBJECT_LAUNCH)
            attributes->flags |= PERF_DISABLED;
        if (subject->kind == SUBJECT_LAUNCH && (planned_is_side_band(event) || !starts_paused))
            attributes->flags |= PERF_ENABLE_ON_EXEC;
    }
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
    TRY(event_choice_drop_totals(&sampler->plan, sampler->parser.recorder->encoder));

    return perf_watches_add(&sampler->watches, -1, 0) ? NULL : perf_event_error(0);
}

static struct error *watch_subject(struct perf_sampler *sampler)
{
    const struct subject *subject = sampler->subject;
    complete_plan(sampler);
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

static const struct planned_event *admit(void *context, struct sample_origin origin)
{
    struct perf_sampler *sampler = context;
    struct recorder *recorder = sampler->parser.recorder;
    struct planned_event *event = perf_watches_find(&sampler->watches, origin.event_id);
    if (!event) {
        recorder_lose(recorder, LOSS_RING_FULL, 1);
        return NULL;
    }
    if (!recorder_follows(recorder, origin.ids.pid)) {
        event->foreign_value += perf_sample_value(event, origin.period);
        return NULL;
    }
    event->own_value += perf_sample_value(event, origin.period);
    bool is_double = sampler->subject->kind == SUBJECT_PROCESS &&
                     perf_watches_is_double(&sampler->watches,
                                            recorder_thread(recorder, origin.ids, origin.time_ns),
                                            origin.event_id);
    return is_double ? NULL : event;
}

static uint64_t prepare(struct sampler *base, poll_list *waits)
{
    const struct perf_sampler *sampler = (struct perf_sampler *)base;
    uint64_t next_ns = perf_buffers_prepare(&sampler->buffers, waits), now = monotonic_ns();
    next_ns = MIN(next_ns, MIN(sampler->settle_at_ns, sampler->check_cgroup_at_ns));
    next_ns = MIN(next_ns, switch_events_deadline_ns(sampler->buffers.switches));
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
    uint64_t drained_ns = perf_buffers_drain(&sampler->buffers, &sampler->parser);
    switch_events_drained(sampler->buffers.switches, drained_ns);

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

static void account(struct sampler *base)
{
    struct perf_sampler *sampler = (struct perf_sampler *)base;
    perf_counts_record(&sampler->watches, &sampler->buffers, sampler->parser.recorder,
                       sampler->subject);
    check_for_new_cpus(sampler);
}

static void set_enabled(struct sampler *base, bool is_enabled)
{
    struct perf_sampler *sampler = (struct perf_sampler *)base;
    sampler->is_enabled = is_enabled;
    if (!is_enabled)
        switch_events_stop(sampler->buffers.switches, &sampler->buffers);
    perf_watches_set_enabled(&sampler->watches, is_enabled);
    if (is_enabled)
        switch_events_start(sampler->buffers.switches);

    sampler->settle_at_ns = monotonic_ns() + SETTLING_NS;
}

static void end_epoch(struct sampler *base)
{
    switch_events_end_epoch(((struct perf_sampler *)base)->buffers.switches);
}

static void close_events(struct perf_sampler *sampler)
{
    perf_attach_cleanup(&sampler->attach);
    perf_watches_cleanup(&sampler->watches);
    fd_cleanup(&sampler->cgroup_fd);
    perf_buffers_cleanup(&sampler->buffers);
}

static void close_sampler(struct sampler *base)
{
    struct perf_sampler *sampler = (struct perf_sampler *)base;
    close_events(sampler);
    switch_events_free(sampler->buffers.switches);
    perf_plan_cleanup(&sampler->plan);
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
    struct perf_attributes all = perf_side_band_attributes();
    perf_shape_samples(&sampler->parser, &all);
    all.sample_period = NS_PER_MS;
    all.read_format = PERF_FORMAT_LOST;
    all.flags &= ~PERF_EXCLUDE_KERNEL;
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

static struct error *make_plan(struct perf_sampler *sampler)
{
    perf_plan_add_side_band(&sampler->plan);
    if (request_watches_switches(sampler->parser.recorder->request))
        TRY(switch_events_plan(&sampler->watches, &sampler->parser, sampler->subject,
                               &sampler->buffers.switches));

    struct event_trial trial = {&sampler->limits, subject_is_wide(sampler->subject),
                                &sampler->plan};
    TRY(event_choice_make(&trial, sampler->parser.recorder));
    perf_plan_add_reference(&sampler->plan);
    sampler->parser.sampled_events = perf_plan_count_sampled(&sampler->plan);
    return NULL;
}

struct error *perf_sampler_open(struct recorder *recorder, const struct subject *subject,
                                struct sampler **out)
{
    static const struct sampler_operations operations = {
        .prepare = prepare, drain, account, set_enabled, close_sampler, .end_epoch = end_epoch};
    struct perf_sampler *sampler = xcalloc(1, sizeof *sampler);
    SCOPED(sampler) struct sampler *base = &sampler->base;
    base->operations = &operations;
    sampler->subject = subject;
    sampler->cgroup_fd = -1;
    sampler->check_cgroup_at_ns = sampler->settle_at_ns = UINT64_MAX;
    sampler->buffers.admit = admit;
    sampler->buffers.context = sampler;
    sampler->parser.recorder = recorder;
    sampler->watches = (struct perf_watches){
        .limits = &sampler->limits, .buffers = &sampler->buffers, .plan = &sampler->plan};

    sampler->parser.stack_size = recorder->request->collects_stacks ? STACK_SIZE_MAX : 0;
    SCOPED(vector) u32_vector online = {0};
    SCOPED(vector) u32_vector offline = {0};
    procfs_online_cpus(&online);
    if (!subject_is_wide(subject)) /* only a thread's events can wait for their CPU */
        procfs_offline_cpus(&online, &offline);
    TRY(probe_limits(sampler, online.count ? online.items[0] : 0));
    sampler->parser.old_execs.is_needed = sampler->limits.missing_flags & PERF_COMM_EXEC;
    TRY(make_plan(sampler));
    /* Phones and boards wake CPUs under load, when it is too late to give the children events. */
    if (!offline.count || !succeeded(open_events(sampler, &online, &offline)))
        TRY(open_events(sampler, &online, &(u32_vector){0}));
    sampler_describe(recorder, "perf", sampler->parser.stack_size);
    perf_counts_describe(&sampler->plan, recorder->encoder, sampler->limits.is_user_only);
    if (subject->kind == SUBJECT_PROCESS)
        sampler->settle_at_ns = monotonic_ns() + SETTLING_NS;
    *out = TAKE(base);
    return NULL;
}
