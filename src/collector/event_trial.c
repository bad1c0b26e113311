#include "collector/event_trial.h"

#include "base/io.h"
#include "collector/procfs.h"
#include "collector/registers.h"
#include "collector/trials.h"

#include <errno.h>
#include <sched.h>
#include <unistd.h>

/* The kernel's timer takes no shorter period, whatever it is told. */
#define SHORTEST_CLOCK_PERIOD_NS (NS_PER_MS / 100)
/* Others' events may hold the counters, and take turns with ours at each tick. */
#define TURN_PATIENCE_NS (50 * NS_PER_MS)

/* Faults, switches and tracepoints come in short bursts, whose last period has no sample. */
enum { BURST_FACTOR = 4 };

static void choose_period(struct planned_event *event, uint64_t period, uint64_t interval_ns)
{
    if (period && event->info.unit == UNIT_NANOSECONDS)
        period = period == PERIOD_DEFAULT ? interval_ns : MAX(period, SHORTEST_CLOCK_PERIOD_NS);
    event->attributes.sample_period = period;
    event->info.period = (period == PERIOD_DEFAULT ? 1 : period) * MAX(event->scale, 1);
    if (period != PERIOD_DEFAULT)
        return;
    int64_t most = procfs_number("/proc/sys/kernel/perf_event_max_sample_rate", INT64_MAX);
    uint64_t rate = NS_PER_SECOND / interval_ns * (planned_needs_counter(event) ? 1 : BURST_FACTOR);
    event->attributes.sample_period = MIN(rate, (uint64_t)most);
    event->attributes.flags |= PERF_FREQUENCY;
    event->info.flags |= EVENT_ADAPTIVE;
}

/* Other drivers accept any level, and ignore it. */
static bool kernel_checks_precision(void)
{
    return native_arch()->id == ARCH_X86_64 || native_arch()->id == ARCH_I686;
}

void event_trial_add(const struct event_trial *trial, const struct event_code *code,
                     const struct event_spec *spec, uint64_t interval_ns)
{
    struct planned_event event = {.attributes = {.type = code->type,
                                                 .config = code->config[0],
                                                 .config1 = code->config[1],
                                                 .config2 = code->config[2]},
                                  .info.name = xstrdup(code->name)};
    if (code->type == PERF_TYPE_SOFTWARE && code->config[0] <= PERF_TASK_CLOCK)
        event.info.unit = UNIT_NANOSECONDS;
    if (code->scale && !text_to_u64(code->scale, &event.scale))
        event.scale = 0;
    choose_period(&event, spec->period, interval_ns);
    if (spec->wants_user != spec->wants_kernel)
        event.attributes.flags |= spec->wants_user ? PERF_EXCLUDE_KERNEL : PERF_EXCLUDE_USER;

    if (planned_needs_counter(&event) && spec->period && kernel_checks_precision())
        event.attributes.flags |= PERF_PRECISION(
            spec->takes_any_precision && !spec->precision ? PRECISION_HIGHEST : spec->precision);
    if (code->pmu)
        FOR_EACH (cpu, &code->pmu->cpus)
            vector_push(&event.cpus, *cpu);
    event.is_for_package = code->pmu && pmu_is_for_package(code->pmu);
    vector_push(trial->plan, event);
}

/* The kernel accepts a group that needs a counter which is held for good, as by its watchdog. */
static bool gets_counters(int leader_fd, int cpu)
{
    cpu_set_t allowed, only = {0};
    CPU_SET((size_t)cpu, &only);
    if (sched_getaffinity(0, sizeof allowed, &allowed) || sched_setaffinity(0, sizeof only, &only))
        return true;
    ioctl(leader_fd, PERF_IOCTL_ENABLE, 0);
    uint64_t reading[2] = {0}, deadline_ns = monotonic_ns() + TURN_PATIENCE_NS;
    while (read(leader_fd, reading, sizeof reading) > 0 && !reading[1] &&
           monotonic_ns() < deadline_ns)
        continue;
    sched_setaffinity(0, sizeof allowed, &allowed);
    return reading[1];
}

/* The last event, with its group so far. Returns 0 or an errno. */
static int try_last(const struct event_trial *trial)
{
    const struct planned_event *last = vector_last(trial->plan);
    const struct planned_event *leader = last - last->leader_distance;
    SCOPED(vector) u32_vector online = {0};
    procfs_online_cpus(&online);
    struct perf_place place = {.pid = trial->is_wide ? -1 : 0};
    FOR_EACH (cpu, &online)
        if (planned_covers_cpu(last, *cpu))
            place.cpu = (int)*cpu;
    SCOPED(vector) VECTOR(int) fds = {0};
    int cause = 0;
    for (const struct planned_event *event = leader; event <= last && !cause; event++) {
        if (event - event->leader_distance != leader)
            continue;
        struct perf_attributes attributes = event->attributes;
        attributes.read_format = PERF_FORMAT_TIME_RUNNING;
        attributes.flags |= fds.count ? 0 : PERF_DISABLED;
        vector_push(&fds, perf_event_open_member(trial->limits, attributes, place,
                                                 fds.count ? fds.items[0] : -1));
        cause = *vector_last(&fds) < 0 ? errno : 0;
    }
    if (!cause && fds.count > 1 && !gets_counters(fds.items[0], place.cpu))
        cause = EBUSY;
    FOR_EACH (fd, &fds)
        fd_cleanup(fd);
    return cause;
}

/* Some PMUs must leave out guests, others cannot; before Linux 6.6 Arm's go by the CPU alone. */
static int try_variants(const struct event_trial *trial)
{
    struct planned_event *event = vector_last(trial->plan);
    const struct perf_attributes asked = event->attributes;
    bool is_generic = asked.type == PERF_TYPE_HARDWARE || asked.type == PERF_TYPE_CACHE;
    int cause = 0;
    for (int level = (int)(asked.flags / PERF_PRECISION(1) & PRECISION_HIGHEST); level >= 0;
         level--) {
        for (int variant = 0; variant < (is_generic && asked.config >> 32 ? 4 : 2); variant++) {
            event->attributes.flags = (asked.flags & ~PERF_PRECISION(PRECISION_HIGHEST)) |
                                      PERF_PRECISION(level) |
                                      (variant & 1 ? PERF_EXCLUDE_GUEST : 0);
            event->attributes.config = variant & 2 ? (uint32_t)asked.config : asked.config;
            if (!(cause = try_last(trial))) {
                event->info.flags |= level ? EVENT_PRECISE : 0;
                return 0;
            }
        }
    }
    event->attributes = asked;
    return cause;
}

static void stop_sampling(struct planned_event *event)
{
    event->attributes.sample_period = event->info.period = 0;
    event->attributes.flags &= ~(PERF_FREQUENCY | PERF_PRECISION(PRECISION_HIGHEST));
    event->info.flags &= ~(uint32_t)EVENT_ADAPTIVE;
}

/* Such an event would open, and then stay at zero. */
static struct error *check_modes(const struct event_trial *trial, const struct planned_event *event)
{
    const struct perf_attributes *attributes = &event->attributes;
    uint64_t config = attributes->config;
    bool needs_kernel = attributes->flags & PERF_EXCLUDE_USER ||
                        attributes->type == PERF_TYPE_TRACEPOINT ||
                        (attributes->type == PERF_TYPE_SOFTWARE &&
                         (config == PERF_CONTEXT_SWITCHES || config == PERF_CPU_MIGRATIONS ||
                          config == PERF_CGROUP_SWITCHES));
    if (needs_kernel && attributes->flags & PERF_EXCLUDE_KERNEL)
        return error_new("it happens in the kernel; drop :u");
    if (needs_kernel && trial->limits->is_user_only)
        TRY_WHILE(trial_kernel_samples(), "it happens in the kernel, which is out of reach");
    if (event->is_for_package && !trial->is_wide)
        return error_new("its PMU counts for many CPUs at once; add --analyze-system");
    return NULL;
}

struct error *event_trial_settle(const struct event_trial *trial)
{
    struct planned_event *event = vector_last(trial->plan);
    TRY(check_modes(trial, event));
    if (event->attributes.type == PERF_TYPE_HARDWARE || event->attributes.type == PERF_TYPE_CACHE)
        TRY(trial_counters());

    size_t leader_distance = event->leader_distance;
    int cause = 0;
    for (int concession = 0; concession < 4; concession++) {
        event->leader_distance = concession & 1 ? 0 : leader_distance;
        if (concession == 2)
            stop_sampling(event);
        if ((leader_distance || !(concession & 1)) && !(cause = try_variants(trial)))
            return NULL;
    }
    errno = cause;
    if (cause == EACCES || cause == EPERM || cause == EMFILE)
        return perf_event_error(1);
    if (event->attributes.type == PERF_TYPE_RAW)
        TRY(trial_counters());
    return error_new("this CPU or kernel does not offer it%s (%s)",
                     trial->limits->is_user_only && cause != ENOENT ? " without --sudo" : "",
                     strerror(cause));
}
