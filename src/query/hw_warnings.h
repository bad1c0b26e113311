/* What is absent, hidden or unsampled among the events that are no clock. */
#pragma once

#include "query/summary.h"
#include "query/warnings.h"

#define SEE_KERNEL_ADVICE                                                                          \
    "To see the kernel, collect as root or run: sysctl kernel.perf_event_paranoid=1"

void warn_of_events(const struct view *view, const struct summary *summary, warning_list *out);
