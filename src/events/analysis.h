/* The analysis types and their knobs, as tables that the parser and the help both read. */
#pragma once

#include "stream/request.h"

enum counter_need {
    COUNTERS_UNUSED,
    COUNTERS_OPTIONAL, /* only with sampling-mode=hw */
    COUNTERS_WANTED,   /* without them it falls back to the timer */
    COUNTERS_NEEDED,
    COUNTERS_AS_LISTED, /* in the knob event-config */
};

struct analysis {
    const char *name;
    const char *alias;
    const char *abbreviation; /* {at} in a result's name */
    const char *summary;
    enum counter_need counters;
    bool omits_stacks; /* unless a knob asks for them */
    bool watches_switches;
};

struct knob {
    const char *name;
    const char *values;
    const char *summary;
    /* False if the value is not one of `values`. */
    bool (*apply)(struct request *request, const char *value);
};

/* Both end with a row whose name is NULL. */
extern const struct analysis analyses[];
extern const struct knob knobs[];

/* NULL if there is none of that name. */
const struct analysis *analysis_find(const char *name);
const struct knob *knob_find(const char *name);

/* Refuses knobs that the request's analysis cannot honour. */
MUST_USE struct error *analysis_check_knobs(const struct request *request);
bool request_watches_switches(const struct request *request);
/* Whether it asks for the names of the target's events, in place of a run. */
bool request_lists_events(const struct request *request);

/* true, yes, on, 1 and their opposites, in any letter case. */
bool parse_boolean(const char *text, bool *out);
/* A decimal number of units from 0 to about a century, as nanoseconds. */
bool parse_duration(const char *text, uint64_t unit_ns, uint64_t *out_ns);
