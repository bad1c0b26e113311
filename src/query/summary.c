#include "query/summary.h"

#include "profile/lacks.h"
#include "unwind/unwinder.h"

static const struct {
    const char *key, *text;
} stop_reasons[STOP_COUNT + 1] = {
    [STOP_WHOLE] = {"whole", "whole"},
    [STOP_SNAPSHOT_FULL] = {"snapshot-full", "deeper than the snapshot"},
    [STOP_UNREADABLE_PAGE] = {"unreadable-page", "cut at an untouched stack page"},
    [STOP_OTHER_STACK] = {"other-stack", "continued on another stack"},
    [STOP_NOT_COLLECTED] = {"not-collected", "not collected"},
    [STOP_NO_RULE] = {"no-unwind-rule", "without unwind tables"},
    [STOP_NO_BINARY] = {"no-binary", "without the binary"},
    [STOP_FILTERED_REGISTER] = {"filtered-register", "in need of a filtered register"},
    [STOP_BAD_RETURN] = {"bad-return-address", "with a return address that is no code"},
    [STOP_UNKNOWN_CODE] = {"unknown-code", "in generated or unknown code"},
    [STOP_COUNT] = {"other", "not whole"},
};

const char *stop_reason_text(uint32_t reason)
{
    return stop_reasons[MIN(reason, STOP_COUNT)].text;
}

const char *stop_reason_key(uint32_t reason)
{
    return stop_reasons[MIN(reason, STOP_COUNT)].key;
}

static void count_tasks(const struct profile *profile, struct summary *summary)
{
    SCOPED(map) struct map serials = {0}, pids = {0};
    FOR_EACH (thread, &profile->threads)
        map_put(&serials, thread->serial, 1);
    FOR_EACH (process, &profile->processes)
        map_put(&pids, process->pid, 1);
    summary->thread_count = serials.count;
    summary->process_count = pids.count;
}

struct summary summary_of(const struct view *view)
{
    const struct profile *profile = view->profile;
    const struct profile_run *run = &profile->run;
    struct summary summary = {
        .samples = view->sample_count,
        .whole_stacks = view->whole_count,
        .cpu_time_ns = view->time ? view->total[view->time] : 0,
        .elapsed_ns = run->end_ns - MIN(run->start_ns, run->end_ns),
        .lost_samples = run->losses[LOSS_RING_FULL] + run->losses[LOSS_LINK_SLOW],
    };
    summary.events = event_readings_of(view);
    summary.run_samples = summary.events.sample_count;
    FOR_EACH (interval, &profile->intervals)
        summary.paused_ns += interval->kind == INTERVAL_PAUSE ? interval->duration_ns : 0;
    if (view->time) {
        const struct event_reading *clock =
            &summary.events.list.items[view->time - COST_FIRST_EVENT];
        summary.counted_ns = clock->count;
        summary.unsampled_ns = clock->count - clock->sampled;
    }
    if (summary.elapsed_ns > summary.paused_ns)
        summary.average_cpus =
            (double)summary.counted_ns / (double)(summary.elapsed_ns - summary.paused_ns);
    count_tasks(profile, &summary);
    summary.lacks_samples = profile_lacks(profile, LACKS_SAMPLE_COUNTS);
    summary.lacks_elapsed = profile_lacks(profile, LACKS_TIME) && !summary.elapsed_ns;
    summary.lacks_health = profile_is_made(profile);
    summary.lacks_unsampled = profile_is_imported(profile);
    summary.lacks_threads = summary.lacks_processes = summary.lacks_health;
    FOR_EACH (thread, &profile->threads) {
        summary.lacks_threads &= !thread->tid;
        summary.lacks_processes &= !profile->processes.items[thread->process].pid;
    }
    return summary;
}

void summary_cleanup(struct summary *summary)
{
    event_readings_cleanup(&summary->events);
}
