/* The kinds of report, and printing one. */
#pragma once

#include "cli/console.h"
#include "cli/reading.h"
#include "query/reports.h"

struct report_kind {
    const char *name, *summary;
    report_maker *make; /* NULL for the summary, which is more than a table */
    bool takes_groups;
};

/* Ends with a row whose name is NULL. */
extern const struct report_kind report_kinds[];

/* As collect ends with it. */
MUST_USE struct error *report_summary(struct reading *reading, bool is_quiet);
