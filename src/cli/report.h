/* Printing a report. */
#pragma once

#include "cli/console.h"
#include "cli/reading.h"
#include "query/reports.h"

/* What an action that has made a result ends with: the summary, or else only the warnings. */
MUST_USE struct error *report_outcome(struct reading *reading, const struct settings *settings);
