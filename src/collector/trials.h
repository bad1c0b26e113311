/* Each tries one thing that profiling needs. An error says what forbids it, and what mends that. */
#pragma once

#include "base/error.h"

/* Sampling this user's own code, with stacks. */
MUST_USE struct error *trial_perf_events(void);
MUST_USE struct error *trial_whole_system(void);
MUST_USE struct error *trial_kernel_samples(void);
MUST_USE struct error *trial_kernel_names(void);
MUST_USE struct error *trial_counters(void);
MUST_USE struct error *trial_other_users(void);
/* Of a child, or else of any process of this user's. */
MUST_USE struct error *trial_ptrace(bool of_child);
/* The names of the effective ones that bear on profiling, or "none". */
NEVER_NULL char *trial_capabilities(void);
