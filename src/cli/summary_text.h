/* The summary for people: the findings, how far to trust them, and the next command to try. */
#pragma once

#include "cli/console.h"
#include "query/table.h"

void summary_print(const struct console *console, const struct view *view,
                   const struct table *hotspots, const warning_list *warnings,
                   const char *result_directory);
