/* The formats that are text. Each reads the lines of a file into a profile. */
#pragma once

#include "formats/text_lines.h"

extern const struct text_format perf_script_format, pmcstat_format, dtrace_format, vtune_csv_format,
    visual_studio_format, folded_format;
