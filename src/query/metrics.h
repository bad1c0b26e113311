/*
 * Figures that are worked out from several events: CPI, top-down level 1, miss ratios. Which of
 * them a result has follows from its events and its kinds of core alone.
 */
#pragma once

#include "query/hw_readings.h"
#include "query/metric_kinds.h"

struct metric_part;

struct metric {
    const struct metric_kind *kind; /* its unit, threshold and advice */
    /*
     * The kind's own, such as `retiring`, for the whole CPU. Where that has several kinds of core,
     * each has a metric too, such as `cpu_atom/retiring`, and `pmu` names it.
     */
    const char *key, *title, *pmu;
    VECTOR(struct metric_part) parts;
};

struct metric_set {
    const struct view *view;
    struct event_readings events;
    VECTOR(struct metric) metrics; /* in the order of their kinds */
    struct arena arena;
};

struct metric_value {
    bool is_known;     /* false if an event that it needs is absent, or a divisor is zero */
    bool is_uncertain; /* it rests on too few samples */
    bool is_flagged;   /* it is over its threshold, and not uncertain */
    double value;      /* a percentage is from 0 to 100 */
};

/* The view must outlive the set. Reads every sample once, so keep it for all rows of an answer. */
struct metric_set metric_set_of(const struct view *view);
void metric_set_cleanup(struct metric_set *set);
/* NULL if the result has no such metric. */
const struct metric *metric_find(const struct metric_set *set, const char *key);

/* From the samples of one cost of the set's view. */
struct metric_value metric_of_cost(const struct metric_set *set, const struct metric *metric,
                                   const uint64_t *cost);
/* Of the whole view: from the counters' own totals, unless a filter leaves samples out. */
struct metric_value metric_of_view(const struct metric_set *set, const struct metric *metric);
