/* Finds where a function without a size ends, by following its instructions. It errs short. */
#pragma once

#include "image/functions.h"

/* At or before function->end. The image's architecture must be known. */
uint64_t find_code_end(const struct image *code, const struct function_symbol *function);
