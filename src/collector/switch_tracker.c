#include "collector/switch_tracker.h"

#include "base/io.h"

/* Shorter than the time for which the recorder keeps a thread that has exited. */
#define MERGE_SPAN_NS (100 * NS_PER_MS)
/* In one such span, each interval beyond the free ones must be this much longer than the last. */
#define TOLL_NS 2000
enum { FREE_INTERVALS = 1000 };

struct stretch *switch_tracker_stretch(const struct switch_tracker *tracker, struct thread *thread)
{
    const struct recorder *recorder = tracker->recorder;
    if (thread->end_ns || !thread->tid)
        return NULL;
    if (!thread->switches)
        thread->switches = xcalloc(1, sizeof *thread->switches);
    struct stretch *stretch = &thread->switches->now;
    if (stretch->phase == PHASE_UNSEEN && !stretch->since_ns) {
        uint64_t birth_ns = thread->start_ns ? recorder->start_ns + thread->start_ns : 0;
        stretch->since_ns = MAX(tracker->since_ns, birth_ns);
        /* A new thread is ready from its birth. */
        stretch->ready_ns = birth_ns > tracker->since_ns ? birth_ns : 0;
    }
    return stretch;
}

static void write_interval(struct switch_tracker *tracker, struct thread *thread, bool is_preempted,
                           uint64_t start_ns, uint64_t end_ns, struct off_cpu off_cpu)
{
    encoder_interval(tracker->recorder->encoder, thread,
                     &(struct interval){.kind = is_preempted ? INTERVAL_PREEMPTED : INTERVAL_WAIT,
                                        recorder_time(tracker->recorder, start_ns),
                                        end_ns - start_ns,
                                        .off_cpu = off_cpu});
}

static void merge(struct merged_intervals *merged, uint64_t start_ns, uint64_t end_ns)
{
    if (!merged->count++)
        merged->start_ns = start_ns;
    merged->end_ns = end_ns;
    merged->total_ns += end_ns - start_ns;
}

static bool deserves_record(const struct switch_tracker *tracker, const struct stretch *stretch,
                            uint64_t duration_ns)
{
    if (stretch->flags & (OFF_CPU_HAS_POINT | OFF_CPU_CONTINUES))
        return true;
    if (duration_ns < BRIEF_WAIT_NS &&
        (tracker->recorder->is_congested ||
         (tracker->has_exact_stacks && stretch->phase != PHASE_UNSEEN)))
        return false;
    return tracker->written < FREE_INTERVALS || duration_ns >= tracker->written * TOLL_NS;
}

static void write_stretch(struct switch_tracker *tracker, struct thread *thread, uint64_t end_ns)
{
    struct stretch *stretch = &thread->switches->now;
    uint64_t start_ns = stretch->since_ns;
    if (stretch->phase == PHASE_RUNNING || end_ns <= start_ns)
        return;
    uint64_t ready_ns = stretch->ready_ns ? MIN(MAX(stretch->ready_ns, start_ns), end_ns) : end_ns;
    bool is_preempted = stretch->phase == PHASE_PREEMPTED || ready_ns == start_ns;
    if (is_preempted)
        ready_ns = end_ns;
    if (deserves_record(tracker, stretch, end_ns - start_ns)) {
        tracker->written++;
        write_interval(tracker, thread, is_preempted, start_ns, end_ns,
                       (struct off_cpu){.flags = stretch->flags, end_ns - ready_ns});
        return;
    }
    merge(&thread->switches->merged[is_preempted], start_ns, ready_ns);
    if (ready_ns < end_ns)
        merge(&thread->switches->merged[true], ready_ns, end_ns);
}

void switch_tracker_leave(struct switch_tracker *tracker, struct thread *thread, uint64_t time_ns,
                          bool is_preempted)
{
    struct stretch *stretch = switch_tracker_stretch(tracker, thread);
    if (!stretch)
        return;
    /* The sample that has the exact stack comes just before. */
    *stretch = (struct stretch){is_preempted ? PHASE_PREEMPTED : PHASE_BLOCKED,
                                stretch->polled_ns ? 0 : stretch->flags & OFF_CPU_HAS_POINT,
                                .since_ns = MAX(time_ns, stretch->since_ns)};
    tracker->has_unpolled |= !is_preempted && !stretch->flags;
}

void switch_tracker_return(struct switch_tracker *tracker, struct thread *thread, uint64_t time_ns)
{
    struct stretch *stretch = switch_tracker_stretch(tracker, thread);
    if (!stretch)
        return;
    if (time_ns < stretch->polled_ns)
        stretch->flags &= ~(uint32_t)OFF_CPU_HAS_POINT;
    write_stretch(tracker, thread, time_ns);
    *stretch = (struct stretch){PHASE_RUNNING, .since_ns = MAX(time_ns, stretch->since_ns)};
}

static void write_merged(struct switch_tracker *tracker, struct thread *thread)
{
    for (size_t i = 0; thread->switches && i < COUNT_OF(thread->switches->merged); i++) {
        struct merged_intervals *merged = &thread->switches->merged[i];
        if (merged->count)
            write_interval(tracker, thread, i, merged->start_ns, merged->end_ns,
                           (struct off_cpu){tracker->has_exact_stacks ? OFF_CPU_IS_THINNED : 0, 0,
                                            merged->count, merged->total_ns});
        *merged = (struct merged_intervals){0};
    }
}

void switch_tracker_settle(struct switch_tracker *tracker, uint64_t now_ns)
{
    if (now_ns - tracker->merged_since_ns < MERGE_SPAN_NS)
        return;
    tracker->merged_since_ns = now_ns;
    tracker->written = 0;
    FOR_EACH_ENTRY (entry, &tracker->recorder->tasks->threads)
        write_merged(tracker, map_entry_pointer(entry));
}

static void cut_stretch(struct switch_tracker *tracker, struct thread *thread,
                        struct stretch *stretch, uint64_t time_ns)
{
    /* It has made no switch, so it has been as it was found. */
    if (stretch->phase == PHASE_UNSEEN && stretch->was_found_blocked)
        stretch->phase = PHASE_BLOCKED;
    if (stretch->phase < PHASE_BLOCKED || time_ns <= stretch->since_ns) {
        stretch->flags = 0;
        return;
    }
    write_stretch(tracker, thread, time_ns);
    *stretch = (struct stretch){stretch->phase, OFF_CPU_CONTINUES, .since_ns = time_ns,
                                .ready_ns = stretch->ready_ns};
}

void switch_tracker_cut(struct switch_tracker *tracker, uint64_t time_ns, bool goes_on)
{
    FOR_EACH_ENTRY (entry, &tracker->recorder->tasks->threads) {
        struct thread *thread = map_entry_pointer(entry);
        struct stretch *stretch = switch_tracker_stretch(tracker, thread);
        if (stretch)
            cut_stretch(tracker, thread, stretch, time_ns);
        if (stretch && !goes_on)
            *stretch = (struct stretch){0};
        write_merged(tracker, thread);
    }
    tracker->has_unpolled = true;
}
