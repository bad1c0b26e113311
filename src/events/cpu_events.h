/* General exploration's events for one machine, from what it says of its CPUs. */
#pragma once

#include "events/event_sources.h"

struct cpu_events {
    struct buffer config; /* as in --knob event-config */
    /* The stream's properties `cpu_id` and `cpu_cores`. */
    struct buffer ids, cores;
};

/* `cpuinfo` is the path of /proc/cpuinfo. */
struct cpu_events cpu_events_choose(const struct event_sources *sources, const char *cpuinfo);
void cpu_events_cleanup(struct cpu_events *events);
