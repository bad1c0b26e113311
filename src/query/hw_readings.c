#include "query/hw_readings.h"

#include "base/io.h"
#include "query/hw_counts.h"
#include "query/hw_intake.h"

#include <math.h>

/* How long an event keeps a counter when it takes turns: a tick of the kernel's. */
#define TURN_NS (4 * NS_PER_MS)

static uint64_t scaled_count(const struct profile_event *event)
{
    double share = event_running_share(event);
    return share > 0 && share < 1 ? (uint64_t)fmin((double)event->counted / share + 0.5, 0x1p63)
                                  : event->counted;
}

static void add_reading(struct event_readings *events, const struct view *view, size_t source)
{
    const struct profile_event *event = view_event(view, source);
    struct event_name name = event_name_split(&events->names, event->name);
    vector_push(&events->list,
                (struct event_reading){
                    event->name, name.pmu, name.base, source, event->unit, event->period,
                    .count = scaled_count(event), .running_share = event_running_share(event),
                    event->running_ns, event->flags & EVENT_ABSENT,
                    view_has_samples_of(view, source), event->flags & EVENT_PRECISE,
                    events->list.count >= view->profile->events.count});
    bool is_new = name.pmu;
    FOR_EACH (pmu, &events->pmus)
        is_new &= *pmu != name.pmu;
    if (is_new)
        vector_push(&events->pmus, name.pmu);
}

struct event_readings event_readings_of(const struct view *view)
{
    struct event_readings events = {0};
    vector_reserve(&events.list, 1);
    for (size_t source = COST_FIRST_EVENT;
         source < view->costs.width && !view_is_stall_event(view, source); source++)
        add_reading(&events, view, source);
    const struct census *census = &view->ground->census;
    events.sample_count = census->sample_count;
    for (size_t id = 0; id < view->intakes.count; id++) {
        struct event_reading *event = &events.list.items[id];
        event->samples = census->events.items[id].samples;
        event->sampled = census->events.items[id].sum;
        /* A run that was broken off has samples that no count covers. */
        event->count = MAX(event->count, event->sampled);
        if (view->intakes.items[id].total) {
            struct event_reading *total =
                &events.list.items[view->intakes.items[id].total - COST_FIRST_EVENT];
            total->samples += event->samples;
            total->sampled += event->sampled;
            total->count += event->count;
        }
    }
    return events;
}

void event_readings_cleanup(struct event_readings *events)
{
    vector_free(&events->list);
    vector_free(&events->pmus);
    string_pool_cleanup(&events->names);
}

const struct event_reading *event_reading_find(const struct event_readings *events, const char *pmu,
                                               const char *base)
{
    FOR_EACH (event, &events->list)
        if (text_equal(event->base, base) &&
            (pmu && event->pmu ? text_equal(pmu, event->pmu) : pmu == event->pmu))
            return event;
    return NULL;
}

double event_coverage(const struct event_reading *event)
{
    return event->count ? (double)event->sampled / (double)event->count : 1;
}

double event_step(const struct event_reading *event)
{
    return event->samples ? (double)event->sampled / (double)event->samples : (double)event->period;
}

uint64_t event_unexplained(const struct event_readings *events, const struct event_reading *event,
                           uint64_t lost_samples)
{
    double own_share =
        events->sample_count ? (double)event->samples / (double)events->sample_count : 1;
    double lost = own_share * (double)lost_samples * event_step(event);
    uint64_t rest = event->count - event->sampled;
    return lost < (double)rest ? rest - (uint64_t)lost : 0;
}

double event_sampling_error(const struct event_reading *event, double amount)
{
    /* One without samples may have come up to a period, but to no more than it counted. */
    double step = fmin(event_step(event), (double)event->count);
    return step > 1 ? sqrt(step * (amount + step)) : 0;
}

double event_multiplexing_error(const struct event_reading *event)
{
    double turns = fmax((double)event->running_ns / (double)TURN_NS, 1);
    /* As if the rate differed by a third from turn to turn. */
    return (double)event->count * sqrt((1 - event->running_share) / turns) / 3;
}
