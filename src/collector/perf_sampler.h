/* Samples through perf events: no signals, no stops, and the kernel's frames where permitted. */
#pragma once

#include "collector/sampler.h"

/* Sampling starts when the process calls exec, and follows its threads and children. */
MUST_USE struct error *perf_sampler_open(struct recorder *recorder, uint32_t pid,
                                         struct sampler **out);
