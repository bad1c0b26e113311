/* A lock, under which threads can wait for each other's changes. */
#pragma once

#include "base/memory.h"

struct monitor;

NEVER_NULL struct monitor *monitor_new(void);
void monitor_free(struct monitor *monitor);

/* Returns its argument, for a scope guard: SCOPED(entered) struct monitor *m = monitor_enter(...)
 */
NEVER_NULL struct monitor *monitor_enter(struct monitor *monitor);
void monitor_leave(struct monitor *monitor);
DEFINE_CLEANUP(entered, struct monitor *, monitor_leave)

/* Leaves until a change is announced, or for no reason: call it in a loop. */
void monitor_wait(struct monitor *monitor);
void monitor_announce(struct monitor *monitor);
