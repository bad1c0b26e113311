/* The perf events that a run opens for each thread, or for a cgroup or all, on each CPU. */
#pragma once

#include "base/vector.h"
#include "collector/perf_event.h"
#include "stream/records.h"

/* Of an event on all CPUs, with all that inherited it. */
struct event_totals {
    uint64_t value, enabled_ns, running_ns, lost;
};

/* Each CPU has one of each, so that a flood of one kind of record cannot push out the others. */
enum ring_role { RING_SAMPLES, RING_SWITCH_STACKS, RING_SWITCHES, RING_SIDE_BAND, RING_ROLE_COUNT };

struct planned_event {
    /*
     * The sampler adds how it starts and is inherited. One that has a name and a period is also
     * passed to perf_shape_samples.
     */
    struct perf_attributes attributes;
    struct event_info info; /* without a name, the stream does not hear of it */
    uint32_t id;            /* in the stream */
    uint64_t scale;         /* what one count stands for, if not 0 */
    u32_vector cpus;        /* empty for all */
    size_t leader_distance; /* how many places before it its group's leader stands; 0 for none */
    uint32_t group;         /* as it was asked for; 0 for none */
    bool is_for_package;    /* it counts for many CPUs at once, and for no thread */
    enum ring_role ring;    /* all but samples come from CPUs that are not sampled too */

    uint64_t own_value, foreign_value; /* of the samples that were kept, and turned away */
    struct event_totals closed, recorded;
};

/* Opened in this order, so a thread that inherits one has all before it. */
typedef VECTOR(struct planned_event) perf_plan;

/* It is never paused. */
static inline bool planned_is_side_band(const struct planned_event *event)
{
    return event->ring == RING_SIDE_BAND;
}

static inline bool planned_is_absent(const struct planned_event *event)
{
    return event->info.flags & EVENT_ABSENT;
}

static inline bool planned_is_sampled(const struct planned_event *event)
{
    return event->attributes.sample_period && !planned_is_absent(event);
}

/* Those of the kernel's own making need no counter, so they never wait for one. */
static inline bool planned_needs_counter(const struct planned_event *event)
{
    return event->attributes.type != PERF_TYPE_SOFTWARE &&
           event->attributes.type != PERF_TYPE_TRACEPOINT;
}

static inline bool planned_covers_cpu(const struct planned_event *event, uint32_t cpu)
{
    return !event->cpus.count || u32_vector_has(&event->cpus, cpu);
}

/* An event of its own, because a disabled one reports no mappings or threads. */
struct perf_attributes perf_side_band_attributes(void);
void perf_plan_add_side_band(perf_plan *plan);
void perf_plan_add_clock(perf_plan *plan, uint64_t interval_ns);
/* Makes the last event one that always runs, as perf_watches_read needs. */
void perf_plan_add_reference(perf_plan *plan);
size_t perf_plan_count_sampled(const perf_plan *plan);
void perf_plan_cleanup(perf_plan *plan);
