/* Prints a report that was asked for in VTune's spelling. `comparison` is NULL for one result. */
#pragma once

#include "cli/report.h"
#include "query/comparison.h"

/* Otherwise the report keeps Sonde's own layout. */
bool vtune_lays_out(const struct report *report, const struct comparison *comparison);
/* `source` need not be arranged. */
MUST_USE struct error *vtune_report_print(const struct report *report,
                                          const struct comparison *comparison,
                                          struct table *source);
/* VTune's summary has no place for warnings, so even its minor ones go to standard error. */
void vtune_complain_of(const struct report *report, const warning_list *warnings);
