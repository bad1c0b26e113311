/* The kinds of report, and printing one. */
#pragma once

#include "cli/console.h"
#include "cli/reading.h"
#include "query/reports.h"

struct report_kind {
    const char *name, *summary;
    report_maker *make; /* NULL for the summary, which is more than a table */
    bool takes_groups, lists_function;
};

/* Ends with a row whose name is NULL. */
extern const struct report_kind report_kinds[];

/* What an action that has made a result ends with: the summary, or else only the warnings. */
MUST_USE struct error *report_outcome(struct reading *reading, const struct settings *settings);
