/*
 * The samples that a selection takes, added up by stack, thread, CPU and task. Every report reads
 * these tallies and never the samples, so no two can disagree.
 */
#pragma once

#include "profile/profile.h"
#include "query/costs.h"
#include "query/selection.h"

struct tally {
    uint32_t stack; /* its innermost node that the view shows */
    uint32_t thread, cpu;
    const char *task;         /* NULL outside any */
    uint32_t location, frame; /* what is charged */
};

struct view {
    const struct profile *profile;
    const struct selection *selection;
    size_t weight; /* the index, within a cost, of the event that ranks rows */
    size_t time;   /* the same for CPU time; 0 if no event measures it */
    VECTOR(struct tally) tallies;
    struct costs costs; /* a row for each tally */
    uint64_t *total;
    bool *is_system; /* by module */
};

/* The profile and the selection must outlive the view. Clean it up even after an error. */
MUST_USE struct error *view_open(struct view *view, const struct profile *profile,
                                 const struct selection *selection);
void view_cleanup(struct view *view);

static inline const uint64_t *view_cost(const struct view *view, const struct tally *tally)
{
    return view->costs.numbers.items + (size_t)(tally - view->tallies.items) * view->costs.width;
}

static inline struct costs view_new_costs(const struct view *view)
{
    return (struct costs){.width = view->costs.width};
}

double view_percent(const struct view *view, const uint64_t *cost);
/* The innermost frame that a node of the stack tree shows; 0 if the view hides the node. */
uint32_t view_frame(const struct view *view, uint32_t stack);
/* Whether the event is a clock of CPU time. */
bool event_is_cpu_time(const struct profile_event *event);
