/*
 * The samples that a selection takes, added up into tallies. Every report reads these and never the
 * samples, so no two can disagree.
 */
#pragma once

#include "query/costs.h"
#include "query/sieve.h"

/* What its tallies tell apart. The other members of a tally are those of some one of its samples.
 */
enum view_detail {
    BY_STACK = 0,
    TELLS_THREADS = 1,
    TELLS_CPUS = 2,
    TELLS_TASKS = 4,
    /* At most one of these. Such a view has no call tree, and no count of whole stacks. */
    MERGES_CALLERS = 8,
    MERGES_LINES = 16, /* and callers */
    MERGES_CODE = 32,  /* all of it, and the sites of stalls too */
    VIEW_DETAIL_LIMIT = 64,
    /* No detail: a call tree will follow, whose skeleton can grow while the samples are added. */
    EXPECTS_CALLS = 64,
    /* Nor this: its readers heed tally_order.h. */
    IN_ANY_ORDER = 128,
    BY_THREAD = TELLS_THREADS | MERGES_CODE,
    BY_EVERYTHING = TELLS_THREADS | TELLS_CPUS | TELLS_TASKS,
};

/* The events that a profile with stalls has besides its own. Wall time is CPU time and both kinds
 * of stall. */
enum stall_event { WAIT_TIME, WAIT_COUNT, PREEMPTED_TIME, WALL_TIME, STALL_EVENT_COUNT };

/* How the samples of one of the profile's events enter a cost. */
struct event_intake {
    double scale; /* makes up for the time in which the event had no counter */
    size_t total; /* the index of its sum over all kinds of core, or 0 */
};

struct view {
    const struct profile *profile;
    const struct selection *selection;
    /* Those of a cost: the profile's, their totals over the kinds of core, any stall events. */
    VECTOR(struct profile_event) events;
    VECTOR(struct event_intake) intakes;
    struct string_pool names;
    size_t weight;         /* the index, within a cost, of the event that ranks rows */
    size_t time;           /* the same for CPU time; 0 if no event measures it */
    size_t stalls;         /* the same for the first stall event; 0 if the profile has no stalls */
    uint64_t sample_count; /* of any event, whereas a cost counts what carries the weight */
    bool has_counts;       /* an imported format may have weights alone */
    uint64_t whole_count;  /* those of them whose stacks are whole */
    VECTOR(struct tally) tallies;
    u32_vector first_rows;     /* of the samples, by tally; empty if the tallies are in order */
    struct costs costs;        /* a row for each tally */
    struct costs thread_costs; /* a row for each thread */
    uint64_t *total;
    struct sieve sieve;
    struct ground *ground;
    const bool *is_system; /* by module */
};

/* The profile and the selection must outlive the view. Clean it up even after an error. */
MUST_USE struct error *view_open(struct view *view, const struct profile *profile,
                                 const struct selection *selection, enum view_detail detail);
/* The same, but quicker, since the two share what they can. Either may be cleaned up first. */
MUST_USE struct error *view_open_beside(struct view *view, const struct view *relative,
                                        const struct selection *selection, enum view_detail detail);
/* The least that a flat report by these keys needs. */
enum view_detail view_detail_for(const key_list *keys);
void view_cleanup(struct view *view);

static inline const uint64_t *view_cost(const struct view *view, const struct tally *tally)
{
    return view->costs.numbers.items + (size_t)(tally - view->tallies.items) * view->costs.width;
}

static inline const uint64_t *view_thread_cost(const struct view *view, size_t thread)
{
    return view->thread_costs.numbers.items + thread * view->costs.width;
}

static inline struct costs view_new_costs(const struct view *view)
{
    return (struct costs){.width = view->costs.width};
}

/* The event at an index of a cost. Without events, the weight is COST_SAMPLES. */
static inline const struct profile_event *view_event(const struct view *view, size_t index)
{
    static const struct profile_event samples = {"samples", UNIT_COUNT, .period = 1};
    return index ? &view->events.items[index - COST_FIRST_EVENT] : &samples;
}

/* Whether the sample adds to that index of a cost, and how much. */
static inline bool view_sample_is_of(const struct view *view, const struct profile_sample *sample,
                                     size_t index)
{
    return COST_FIRST_EVENT + (size_t)sample->event == index ||
           (index && view->intakes.items[sample->event].total == index);
}

static inline uint64_t view_sample_value(const struct view *view,
                                         const struct profile_sample *sample)
{
    double scale = view->intakes.items[sample->event].scale;
    /* Rounded up or down by chance, so that small periods add up right too. */
    return scale == 1 ? sample->value
                      : (uint64_t)MIN((double)sample->value * scale +
                                          ((double)(hash_u64(sample->time_ns) % 1024) + 0.5) / 1024,
                                      0x1p63);
}

static inline bool view_is_stall_event(const struct view *view, size_t index)
{
    return view->stalls && index >= view->stalls;
}

/* Where code only runs and where it only waits would clutter each other's reports. */
static inline bool view_shows(const struct view *view, const uint64_t *cost)
{
    return !view->stalls || cost[view->weight] || cost[COST_SAMPLES];
}

double view_percent(const struct view *view, const uint64_t *cost);
/* The innermost frame that a node of the stack tree shows; 0 if the view hides the node. */
uint32_t view_frame(const struct view *view, uint32_t stack);
/* Whether the event is a clock of CPU time. */
bool event_is_cpu_time(const struct profile_event *event);
