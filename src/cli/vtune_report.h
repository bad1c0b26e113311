/* Prints a report that was asked for in VTune's spelling. */
#pragma once

#include "formats/vtune_out.h"

/* `path` is as for console_open. */
MUST_USE struct error *vtune_report_print(const struct vtune_layout *layout, struct table *source,
                                          const char *path);
