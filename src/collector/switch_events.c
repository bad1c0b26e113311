#include "collector/switch_events.h"

#include "base/io.h"

#include <errno.h>

#define POLL_INTERVAL_NS (4 * NS_PER_MS)
/* 5,000 stacks a second, after a first 2,000. Beyond that they come in bursts of 100. */
#define STACK_PRICE_NS (NS_PER_MS / 5)
#define CREDIT_NS (400 * NS_PER_MS)
#define BURST_NS (20 * NS_PER_MS)

enum {
    POLLS_PER_INTERVAL = 16,
    INTERVALS_MADE_UP = 16, /* after the collector was kept from a CPU */
    /* With more descriptors, disabling them all would cost more than it saves. */
    TOGGLE_LIMIT = 8192,
};

void switch_events_free(struct switch_events *events)
{
    if (events)
        buffer_cleanup(&events->poller.room);
    free(events);
}

static bool is_watching(const struct switch_events *events)
{
    return events && events->tracker.since_ns != UINT64_MAX;
}

static bool counts(const struct switch_events *events, uint64_t time_ns)
{
    return time_ns >= events->tracker.since_ns && time_ns <= events->until_ns;
}

/* NULL for the idle task, and for any other that the run does not follow. */
static struct thread *followed_thread(struct switch_events *events, struct task_ids ids,
                                      uint64_t time_ns)
{
    struct recorder *recorder = events->tracker.recorder;
    struct thread *known = tasks_find_thread(recorder->tasks, ids.tid);
    if ((int32_t)ids.pid <= 0 || (int32_t)ids.tid <= 0 || !recorder_follows(recorder, ids.pid))
        return NULL;
    return known && known->process->pid == ids.pid ? known
                                                   : recorder_thread(recorder, ids, time_ns);
}

void switch_events_take_switch(struct switch_events *events, const struct perf_record *record)
{
    enum { TRAILER_SIZE = 16 };
    struct reader trailer = reader_at(record->body, record->body.size - TRAILER_SIZE);
    struct task_ids ids = {.pid = reader_u32(&trailer)};
    ids.tid = reader_u32(&trailer);
    uint64_t time_ns = reader_u64(&trailer);
    struct thread *thread = counts(events, time_ns) ? followed_thread(events, ids, time_ns) : NULL;
    if (!thread)
        return;
    events->tracker.latest_ns = time_ns;
    if (record->misc & PERF_MISC_SWITCH_OUT)
        switch_tracker_leave(&events->tracker, thread, time_ns, record->misc & PERF_MISC_PREEMPTED);
    else
        switch_tracker_return(&events->tracker, thread, time_ns);
}

/* A waking also reaches the woken thread's event, even a disabled one, so the rings are paused. */
static void set_thinning(struct switch_events *events, bool is_thinning)
{
    const struct perf_watches *watches = events->watches;
    events->is_thinning = is_thinning;
    FOR_EACH (rings, &watches->buffers->cpus)
        ioctl(rings->by_role[RING_SWITCH_STACKS].fd, PERF_IOCTL_PAUSE_OUTPUT, (long)is_thinning);
    for (size_t i = 0; i < watches->all.count && watches->all.count <= TOGGLE_LIMIT; i++)
        if (watches->plan->items[i % watches->plan->count].ring == RING_SWITCH_STACKS &&
            !watches->all.items[i].is_retired)
            ioctl(watches->all.items[i].fd, is_thinning ? PERF_IOCTL_DISABLE : PERF_IOCTL_ENABLE,
                  0);
}

/* Whether a stack may be written. Those already in the rings are let through, up to a point. */
static bool pay_for_stack(struct switch_events *events, uint64_t time_ns)
{
    uint64_t debt_ns = events->paid_until_ns - MIN(events->paid_until_ns, time_ns);
    if (debt_ns >= CREDIT_NS && !events->is_thinning)
        set_thinning(events, true);
    if (debt_ns >= 2 * CREDIT_NS)
        return false;
    events->paid_until_ns = time_ns + debt_ns + STACK_PRICE_NS;
    return !events->tracker.recorder->is_congested;
}

/* By DWARF number. x86 has overwritten the call's number by then, and RISC-V may have a0. */
static struct system_call call_in_registers(const struct snapshot *snapshot)
{
    static const struct {
        uint8_t number, arguments[3]; /* a number of 0 is none */
    } conventions[ARCH_COUNT] = {[ARCH_X86_64] = {0, {5, 4, 1}},
                                 [ARCH_I686] = {0, {3, 1, 2}},
                                 [ARCH_AARCH64] = {8, {0, 1, 2}},
                                 [ARCH_ARMV7] = {7, {0, 1, 2}},
                                 [ARCH_RISCV64] = {17, {10, 11, 12}}};
    const uint64_t *values = snapshot->registers.values;
    const __typeof__(*conventions) *row = &conventions[snapshot->arch->id];
    struct system_call call = {.flags = row->number ? CALL_HAS_NUMBER : 0,
                               row->number ? values[row->number] : 0};
    for (size_t i = 0; i < COUNT_OF(call.arguments); i++)
        call.arguments[i] = values[row->arguments[i]];
    if (call.arguments[0] == (uint64_t)-ENOSYS) {
        call.flags |= CALL_LACKS_FIRST_ARGUMENT;
        call.arguments[0] = 0;
    }
    return call;
}

/* Returns the woken thread if the sample's own is what woke it. */
static struct thread *take_waking(struct switch_events *events, struct bytes data, uint64_t time_ns)
{
    /* include/linux/trace_events.h: an interrupt only borrows the thread that it finds running. */
    enum { FLAGS_OFFSET = 2, IN_INTERRUPT = 0x08 | 0x10 | 0x40 };
    struct reader flags = reader_at(data, FLAGS_OFFSET), id = reader_at(data, events->woken_offset);
    struct thread *woken = tasks_find_thread(events->tracker.recorder->tasks, reader_u32(&id));
    struct stretch *stretch = woken ? switch_tracker_stretch(&events->tracker, woken) : NULL;
    if (!stretch || stretch->phase == PHASE_RUNNING || stretch->phase == PHASE_PREEMPTED ||
        (stretch->ready_ns && stretch->ready_ns <= time_ns))
        return NULL;
    stretch->ready_ns = time_ns;
    return reader_u8(&flags) & IN_INTERRUPT ? NULL : woken;
}

void switch_events_take_stack(struct switch_events *events, const struct perf_record *record)
{
    struct recorder *recorder = events->tracker.recorder;
    struct sample_origin origin = perf_sample_origin(events->parser, record);
    const struct planned_event *event = perf_watches_find(events->watches, origin.event_id);
    if (!event || !counts(events, origin.time_ns))
        return;
    struct reader body = reader_at(record->body, PERF_SAMPLE_PREFIX_SIZE + sizeof origin.event_id);
    struct interval point = {.kind = INTERVAL_SWITCH,
                             origin.time_ns,
                             .stack.kernel = perf_read_kernel_chain(events->parser, &body)};
    bool is_paid = pay_for_stack(events, origin.time_ns);
    struct thread *thread, *marked;
    if (event->attributes.sample_type & PERF_SAMPLE_RAW) {
        marked = take_waking(events, reader_bytes(&body, reader_u32(&body)), origin.time_ns);
        /* Any thread of the system may wake one of ours. */
        thread = origin.ids.tid ? tasks_find_thread(recorder->tasks, origin.ids.tid) : NULL;
        point.kind = INTERVAL_WAKING;
        point.object = marked ? marked->id : 0;
    } else {
        marked = thread = followed_thread(events, origin.ids, origin.time_ns);
    }
    struct stretch *stretch = marked ? switch_tracker_stretch(&events->tracker, marked) : NULL;
    if (!is_paid || !thread || !stretch)
        return;
    struct snapshot snapshot;
    bool has_snapshot = perf_read_snapshot(&body, &snapshot);
    if (point.kind == INTERVAL_WAKING) {
        stretch->flags |= OFF_CPU_HAS_WAKER;
    } else {
        stretch->flags |= OFF_CPU_HAS_POINT;
        stretch->polled_ns = 0;
        if (has_snapshot)
            point.call = call_in_registers(&snapshot);
    }
    recorder_point(recorder, thread, point, has_snapshot ? &snapshot : NULL);
}

/* Any thread may have run unseen, so all intervals end where the records did, and start anew. */
void switch_events_take_loss(struct switch_events *events)
{
    struct switch_tracker *tracker = &events->tracker;
    if (!is_watching(events))
        return;
    uint64_t from_ns = MAX(tracker->latest_ns, tracker->since_ns),
             to_ns = MIN(monotonic_ns(), events->until_ns);
    if (to_ns <= from_ns)
        return;
    switch_tracker_cut(tracker, from_ns, false);
    tracker->since_ns = to_ns;
    encoder_interval(tracker->recorder->encoder, NULL,
                     &(struct interval){.kind = INTERVAL_UNWATCHED,
                                        recorder_time(tracker->recorder, from_ns),
                                        to_ns - from_ns});
}

uint64_t switch_events_deadline_ns(const struct switch_events *events)
{
    return is_watching(events) ? events->poll_at_ns : UINT64_MAX;
}

void switch_events_drained(struct switch_events *events, uint64_t time_ns)
{
    if (!is_watching(events))
        return;
    struct switch_tracker *tracker = &events->tracker;
    if (events->until_ns != UINT64_MAX) {
        switch_tracker_cut(tracker, events->until_ns, false);
        tracker->since_ns = UINT64_MAX;
        return;
    }
    events->drained_ns = time_ns;
    switch_tracker_settle(tracker, time_ns);
    if (events->is_thinning && events->paid_until_ns + BURST_NS <= time_ns + CREDIT_NS)
        set_thinning(events, false);
    if (time_ns >= events->poll_at_ns) {
        uint64_t missed = MIN((time_ns - events->poll_at_ns) / POLL_INTERVAL_NS, INTERVALS_MADE_UP);
        wait_poller_poll(&events->poller, time_ns, (size_t)(1 + missed) * POLLS_PER_INTERVAL);
        events->poll_at_ns = monotonic_ns() + POLL_INTERVAL_NS;
    }
}

void switch_events_stop(struct switch_events *events, struct perf_buffers *buffers)
{
    if (!is_watching(events))
        return;
    perf_buffers_drain(buffers, events->parser);
    wait_poller_poll(&events->poller, monotonic_ns(), SIZE_MAX);
    events->until_ns = monotonic_ns();
    events->paid_until_ns = 0;
    if (events->is_thinning)
        set_thinning(events, false);
}

void switch_events_start(struct switch_events *events)
{
    if (!events)
        return;
    events->until_ns = UINT64_MAX;
    events->tracker.since_ns = monotonic_ns();
    events->tracker.has_unpolled = true;
    if (subject_is_wide(events->subject))
        wait_poller_find_threads(events->tracker.recorder, events->subject);
}

/* An epoch must hold its own waits and their stacks, for a ring buffer may keep no other. */
void switch_events_end_epoch(struct switch_events *events)
{
    if (is_watching(events))
        switch_tracker_cut(&events->tracker, events->drained_ns, true);
}
