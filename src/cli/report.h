/* Printing a report. */
#pragma once

#include "cli/console.h"
#include "cli/reading.h"
#include "query/arrange.h"
#include "query/reports.h"

enum report_format { FORMAT_TEXT, FORMAT_CSV, FORMAT_JSON };

/* What the options ask for. */
struct report {
    const struct report_kind *kind;
    size_t format;
    char delimiter;
    const char *path;
    bool is_quiet, has_limit;
    const struct vtune_command *vtune;
    struct question question;
    struct arrangement arrangement;
};

/* With as many rows as suit the place where it goes, unless a limit was asked for. */
MUST_USE struct error *report_arrange(struct report *report, struct table *table);

/* What an action that has made a result ends with: the summary, or else only the warnings. */
MUST_USE struct error *report_outcome(struct reading *reading, const struct settings *settings);

struct comparison;

/* How many of the heaviest rows are enough to make; 0 if all are needed. `comparison` may be NULL.
 */
size_t report_heaviest(const struct report *report, const struct comparison *comparison);
