/*
 * What a recording leaves to the machine that made it: the kernel's names, the vDSO, and files
 * without build ids. This machine supplies them only on evidence that it is that one.
 */
#pragma once

#include "formats/perf_data_modules.h"

/* After the last sample, when it is known which modules were reached. */
void perf_modules_complete(struct perf_modules *modules);
