/* Events and metrics for people. */
#pragma once

#include "cli/console.h"
#include "query/table.h"

/* Explains the marks in the columns that have a width, and gives the advice for what they flag. */
void metric_print_legend(const struct console *console, const struct table *table,
                         const size_t *widths);
/* The summary's sections, each followed by an empty line. None for a result with only a clock. */
void metric_print_summary(const struct console *console, const struct view *view);
void metric_print_events(const struct console *console, const struct view *view,
                         const struct event_readings *events);
