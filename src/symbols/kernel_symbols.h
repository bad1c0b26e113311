/* The target's own list of kernel symbols, as /proc/kallsyms gave it. */
#pragma once

#include "image/functions.h"

/* Adds the functions of one kernel module, at their offsets from where it was loaded. */
void kernel_symbols_functions(struct bytes list, const struct module_info *module,
                              struct function_table *out);
