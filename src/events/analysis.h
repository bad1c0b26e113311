/* The analysis types and their knobs, as tables that the parser and the help both read. */
#pragma once

#include "stream/request.h"

struct analysis {
    const char *name;
    const char *alias;
    const char *abbreviation; /* {at} in a result's name */
    const char *summary;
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

/* true, yes, on, 1 and their opposites, in any letter case. */
bool parse_boolean(const char *text, bool *out);
/* A decimal number of units from 0 to about a century, as nanoseconds. */
bool parse_duration(const char *text, uint64_t unit_ns, uint64_t *out_ns);
