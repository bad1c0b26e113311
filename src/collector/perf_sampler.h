/* Samples through perf events: no signals, no stops, and the kernel's frames where permitted. */
#pragma once

#include "collector/sampler.h"

/*
 * A launch is sampled from its exec on, unless the run starts paused; any other subject once the
 * sampler is enabled. The subject must outlive the sampler.
 */
MUST_USE struct error *perf_sampler_open(struct recorder *recorder, const struct subject *subject,
                                         struct sampler **out);
