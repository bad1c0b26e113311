#include "collector/perf_counts.h"

#include "base/io.h"

/*
 * Events are switched on and read one after another, so their times differ a little. One that
 * shares a counter misses far more than this part.
 */
enum { SKEW_PARTS = 32 };

static void describe(struct planned_event *event, struct encoder *encoder, bool is_user_only)
{
    event->info.flags |= is_user_only ? EVENT_USER_ONLY : 0;
    event->id = encoder_add_event(encoder, &event->info);
}

void perf_counts_describe(perf_plan *plan, struct encoder *encoder, bool is_user_only)
{
    struct planned_event *first = NULL;
    FOR_EACH (event, plan)
        if (!first && event->info.name && planned_is_sampled(event))
            describe(first = event, encoder, is_user_only);
    FOR_EACH (event, plan)
        if (event->info.name && event != first)
            describe(event, encoder, is_user_only);
}

static struct event_totals subject_share(const struct planned_event *event,
                                         struct event_totals totals,
                                         const struct recorder *recorder,
                                         const struct subject *subject)
{
    bool is_clock = event->info.unit == UNIT_NANOSECONDS;
    totals.value *= MAX(event->scale, 1);
    /* A CPU's clock runs on while it idles, so only the samples tell how long it was busy. */
    if (is_clock && subject->kind == SUBJECT_SYSTEM && planned_is_sampled(event))
        totals.value = event->own_value + totals.lost * event->info.period;
    else if (recorder->filter.cgroup)
        totals.value = event->own_value;
    else
        totals.value -= MIN(totals.value, event->foreign_value);
    if (is_clock)
        totals.enabled_ns = totals.running_ns = totals.value;
    if (totals.running_ns >= totals.enabled_ns - totals.enabled_ns / SKEW_PARTS)
        totals.enabled_ns = totals.running_ns;
    return totals;
}

static uint64_t advance(uint64_t *recorded, uint64_t total)
{
    uint64_t more = total - MIN(total, *recorded);
    *recorded += more;
    return more;
}

void perf_counts_record(const struct perf_watches *watches, struct perf_buffers *buffers,
                        struct recorder *recorder, const struct subject *subject)
{
    const perf_plan *plan = watches->plan;
    SCOPED(heap) struct event_totals *all = xcalloc(plan->count, sizeof *all);
    perf_watches_read(watches, all);
    uint64_t lost[RING_ROLE_COUNT] = {0};
    for (size_t i = 0; i < plan->count; i++)
        lost[plan->items[i].ring] += all[i].lost;
    perf_buffers_account(buffers, recorder, lost[RING_SAMPLES], lost[RING_SIDE_BAND]);
    uint64_t time_ns = recorder_time(recorder, monotonic_ns());
    for (size_t i = 0; i < plan->count; i++) {
        struct planned_event *event = &plan->items[i];
        if (!event->info.name || planned_is_absent(event))
            continue;
        /* Before Linux 6.0 only the rings tell of losses, and not whose they were. */
        if (!lost[RING_SAMPLES])
            all[i].lost = buffers->samples_lost.recorded / MAX(perf_plan_count_sampled(plan), 1);
        struct event_totals totals = subject_share(event, all[i], recorder, subject);
        struct event_totals *recorded = &event->recorded;
        encoder_count(recorder->encoder, time_ns,
                      &(struct event_count){event->id, advance(&recorded->value, totals.value),
                                            advance(&recorded->enabled_ns, totals.enabled_ns),
                                            advance(&recorded->running_ns, totals.running_ns)});
    }
}
