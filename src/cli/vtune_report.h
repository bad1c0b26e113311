/* Prints a report that was asked for in VTune's spelling. */
#pragma once

#include "cli/vtune.h"

/* `path` is as for console_open. The question's warnings go to standard error. */
MUST_USE struct error *vtune_report_print(const struct vtune_layout *layout, struct table *source,
                                          const char *path);
