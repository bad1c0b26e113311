#include "base/io.h"
#include "collector/switch_events.h"
#include "events/event_sources.h"

#include <sys/stat.h>
#include <sys/utsname.h>

/* A record takes its whole size in the ring, and switches come in bursts. */
enum { SWITCH_STACK_SIZE = 32 << 10 };

static bool kernel_marks_preemptions(void)
{
    struct utsname system = {0};
    uname(&system);
    char *rest;
    uint64_t major = strtoull(system.release, &rest, 10);
    return major > 4 || (major == 4 && strtoull(rest + (*rest == '.'), NULL, 10) >= 17);
}

/* A tracepoint names a thread as the first pid namespace does. */
static bool is_in_first_pid_namespace(void)
{
    const ino_t first = 0xeffffffc; /* PROC_PID_INIT_INO */
    struct stat status;
    return stat("/proc/self/ns/pid", &status) != 0 || status.st_ino == first;
}

static bool can_open(const struct switch_events *events, struct perf_attributes attributes)
{
    attributes.flags |= PERF_DISABLED;
    SCOPED(fd)
    int fd = perf_event_open(events->watches->limits, attributes, (struct perf_place){0, -1, 0});
    return fd >= 0;
}

static void plan_event(struct switch_events *events, struct perf_attributes attributes,
                       enum ring_role ring)
{
    vector_push(events->watches->plan,
                (struct planned_event){.attributes = attributes, .ring = ring});
}

static bool plan_wakings(struct switch_events *events)
{
    static const char field[] = " pid;\toffset:";
    SCOPED(event_sources) struct event_sources sources = {0};
    event_sources_read(&sources, "/sys");
    struct perf_attributes waking = {
        .type = PERF_TYPE_TRACEPOINT, .sample_period = 1, .sample_type = PERF_SAMPLE_RAW};
    if (!event_sources_find_tracepoint(&sources, "sched:sched_waking", &waking.config))
        return false;
    SCOPED(heap) char *path = path_join(sources.tracing, "events/sched/sched_waking/format");
    SCOPED(heap) char *format = file_read_text(path);
    const char *found = format ? strstr(format, field) : NULL;
    if (!found || !is_in_first_pid_namespace() || !can_open(events, waking))
        return false;
    events->woken_offset = (size_t)strtoull(found + strlen(field), NULL, 10);
    plan_event(events, waking, RING_SWITCH_STACKS);
    return true;
}

static void plan_stacks(struct switch_events *events)
{
    struct encoder *encoder = events->tracker.recorder->encoder;
    /* Such an event would open, and never be sampled. */
    if (events->watches->limits->is_user_only) {
        encoder_notice(encoder, "without root, only waits of over about 5 ms have a stack and a "
                                "kind, no waker is known, and a wait may include the time until a "
                                "CPU was free; add --sudo, or set kernel.perf_event_paranoid=1");
        return;
    }
    events->tracker.has_exact_stacks = true;
    plan_event(events,
               (struct perf_attributes){
                   .type = PERF_TYPE_SOFTWARE, .config = PERF_CONTEXT_SWITCHES, .sample_period = 1},
               RING_SWITCH_STACKS);
    if (!plan_wakings(events))
        encoder_notice(encoder,
                       "no waker is known, and a wait includes the time until a CPU was "
                       "free; that takes root, outside a container, and before Linux 5.2: mount -t "
                       "tracefs nodev /sys/kernel/tracing");
}

struct error *switch_events_plan(struct perf_watches *watches, struct perf_parser *parser,
                                 const struct subject *subject, struct switch_events **out)
{
    struct recorder *recorder = parser->recorder;
    struct switch_events *events = *out = xcalloc(1, sizeof *events);
    /* A launched program's exec enables the events, and it has no record before that. */
    bool starts_by_exec = subject->kind == SUBJECT_LAUNCH && !recorder->request->starts_paused;
    *events = (struct switch_events){
        .tracker = {.recorder = recorder, .since_ns = starts_by_exec ? 1 : UINT64_MAX},
        .poller = {.tracker = &events->tracker},
        .subject = subject,
        .watches = watches,
        .parser = parser,
        .until_ns = UINT64_MAX};
    struct perf_attributes switches = {.type = PERF_TYPE_SOFTWARE,
                                       .config = PERF_DUMMY,
                                       .sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME,
                                       .flags = PERF_EXCLUDE_KERNEL | PERF_SAMPLE_ID_ALL |
                                                PERF_SWITCH_RECORDS};
    if (!can_open(events, switches))
        return error_new("this kernel does not report context switches, which takes Linux 4.3; "
                         "hotspots works without them");
    plan_event(events, switches, RING_SWITCHES);
    if (!kernel_marks_preemptions())
        encoder_notice(recorder->encoder, "before Linux 4.17 a preemption looks like a wait, so "
                                          "waits of an unknown or other kind may be preemptions");
    if (recorder->request->collects_stacks) {
        events->poller.stack_size =
            recorder->request->stack_size ? (size_t)recorder->request->stack_size : STACK_SIZE_MAX;
        plan_stacks(events);
    }
    return NULL;
}

void switch_events_shape(const struct perf_parser *parser, struct perf_attributes *attributes)
{
    uint64_t raw = attributes->sample_type & PERF_SAMPLE_RAW;
    perf_shape_samples(parser, attributes);
    attributes->sample_type |= raw;
    if (!parser->recorder->request->stack_size)
        attributes->sample_stack_user = MIN(attributes->sample_stack_user, SWITCH_STACK_SIZE);
}
