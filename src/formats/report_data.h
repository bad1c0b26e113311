/* Whole reports as JSON and CSV. Their keys are a contract: add, but never rename or remove. */
#pragma once

#include "query/table.h"
#include "query/warnings.h"

#include <stdio.h>

void report_write_json(FILE *out, const struct table *table, const warning_list *warnings);
void summary_write_json(FILE *out, const struct view *view, const struct table *hotspots,
                        const warning_list *warnings);
/* A row for each figure: its key and its value. */
void summary_write_csv(FILE *out, const struct view *view, const warning_list *warnings,
                       char delimiter);
