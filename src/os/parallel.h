/*
 * Work on several cores. Nothing here can fail: where no thread can be had, the caller does the
 * work itself. What the work yields must not depend on which thread does it, or when.
 */
#pragma once

#include "base/memory.h"

/* How many threads are worth running: $SONDE_THREADS, or else the CPUs that we may use. */
size_t parallel_width(void);

/* Calls `work` once for each index below `count`, starting them in order, and waits for all. */
void parallel_for(size_t count, void (*work)(void *context, size_t index), void *context);

/* Deals the indexes below `count` out in ranges, for work of a few nanoseconds an index. */
void parallel_ranges(size_t count, void (*work)(void *context, size_t first, size_t end),
                     void *context);

/* One call that runs beside its starter. At a width of 1 it is made when it is waited for. */
struct background;

NEVER_NULL struct background *background_start(void (*work)(void *context), void *context);
/* Waits for the work to be done, and frees the handle. */
void background_finish(struct background *job);
DEFINE_CLEANUP(background, struct background *, background_finish)
