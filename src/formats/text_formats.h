/* The formats that are text. Each reads the lines of a file into a profile. */
#pragma once

#include "formats/text_lines.h"

extern const struct text_format folded_format;
