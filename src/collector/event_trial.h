/* Finds out how an event opens on this machine, by opening it on the collector itself. */
#pragma once

#include "collector/perf_plan.h"
#include "events/event_codes.h"

struct event_trial {
    const struct perf_limits *limits;
    bool is_wide; /* the events will watch CPUs, not threads */
    perf_plan *plan;
};

/* Adds the event to the plan as it was asked for. */
void event_trial_add(const struct event_trial *trial, const struct event_code *code,
                     const struct event_spec *spec, uint64_t interval_ns);
/*
 * Gives up what it must of the plan's last event for it to open: precision, its place in a group,
 * then its sampling. An error says why it cannot even be counted.
 */
MUST_USE struct error *event_trial_settle(const struct event_trial *trial);
