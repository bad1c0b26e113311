/* What each event counted in the whole run, and how far that can be trusted. */
#pragma once

#include "base/arena.h"
#include "query/view.h"

struct event_reading {
    const char *name;
    const char *pmu, *base; /* of `cpu_core/cycles/`; NULL and the name for one that names no PMU */
    size_t source;          /* its index within a cost */
    uint32_t unit;
    uint64_t period, samples;
    uint64_t count, sampled; /* all, and the part in samples; scaled up to the whole time */
    double running_share;    /* below 1 if it took turns on a counter with other events */
    uint64_t running_ns;
    bool is_absent, is_sampled, is_precise;
    bool is_total; /* of the same event on each kind of core */
};

struct event_readings {
    VECTOR(struct event_reading) list; /* the profile's events, then the totals */
    VECTOR(const char *) pmus;
    uint64_t sample_count;
    struct string_pool names;
};

struct event_readings event_readings_of(const struct view *view);
void event_readings_cleanup(struct event_readings *events);
/* NULL if there is none. */
const struct event_reading *event_reading_find(const struct event_readings *events, const char *pmu,
                                               const char *base);

/* The part of its count that has samples. */
double event_coverage(const struct event_reading *event);
/* What it counted beyond its samples and its likely part of the lost ones. */
uint64_t event_unexplained(const struct event_readings *events, const struct event_reading *event,
                           uint64_t lost_samples);
/* The mean value of its samples, or its period if it has none. */
double event_step(const struct event_reading *event);
/* Standard errors: of an amount that samples add up to, and of the whole run's count. */
double event_sampling_error(const struct event_reading *event, double amount);
double event_multiplexing_error(const struct event_reading *event);
