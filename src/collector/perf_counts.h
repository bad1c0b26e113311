/* Tells the stream of a plan's events, and of what they count. */
#pragma once

#include "collector/perf_watches.h"

/* Numbers the events. The first that is sampled becomes event 0, the default weight. */
void perf_counts_describe(perf_plan *plan, struct encoder *encoder, bool is_user_only);
/* Records what the events counted, and lost, since the last call. */
void perf_counts_record(const struct perf_watches *watches, struct perf_buffers *buffers,
                        struct recorder *recorder, const struct subject *subject);
