/* Samples by stopping running threads with ptrace, for where perf events cannot be had. */
#pragma once

#include "collector/sampler.h"

uint64_t ptrace_sampler_interval_ns(const struct request *request);
/* As perf_sampler_open, but only for a launched or an attached process. */
MUST_USE struct error *ptrace_sampler_open(struct recorder *recorder, const struct subject *subject,
                                           struct sampler **out);
