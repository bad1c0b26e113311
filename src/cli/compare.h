/* A report of the difference between results, and the gate on it. */
#pragma once

#include "cli/report.h"

/* Whether the command line names several results, or an option that needs them. */
bool comparison_is_asked(const struct settings *settings);
MUST_USE struct error *run_comparison(struct report *report, const struct settings *settings,
                                      int *status);
