/* The target's own list of kernel symbols, as /proc/kallsyms gave it. */
#pragma once

#include "image/functions.h"

/*
 * Adds the functions of one kernel module, at their offsets from where it was loaded. The list is
 * long and a run reaches little of it, so `out` is right only at the sorted `offsets`.
 */
void kernel_symbols_functions(struct bytes list, const struct module_info *module,
                              const u64_vector *offsets, struct function_table *out);
