/* What a comparison says around its table, for people to read. */
#pragma once

#include "cli/console.h"
#include "query/comparison.h"

/* The two sides and their totals. */
void comparison_print_heading(const struct console *console, const struct comparison *comparison,
                              const struct verdict *verdict);
/* Both are silent without a threshold. */
void verdict_print(const struct console *console, const struct comparison *comparison,
                   const struct verdict *verdict);
/* One line on standard error unless it is a clear pass, wherever the report has gone. */
void verdict_complain(const struct comparison *comparison, const struct verdict *verdict);
