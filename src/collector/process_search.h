/* Finds a process by its name: now, or when it next starts. Never one of Sonde's own. */
#pragma once

#include "base/error.h"
#include "base/hash.h"

/* What ps, and a profile of the whole system, call the collector, whatever its file's name. */
#define COLLECTOR_NAME "sonde-collector"

bool process_is_sonde(uint32_t pid);
/* Fails, listing the candidates, unless exactly one process has the name. */
MUST_USE struct error *process_search_find(const char *name, uint32_t *pid);

struct process_wait {
    const char *name;
    struct map earlier;    /* pid to 1 + start ticks, of those that already had the name */
    struct map first_seen; /* pid to time */
    uint64_t next_look_ns, next_full_look_ns;
};

void process_wait_start(struct process_wait *wait, const char *name);
/* The first process that has taken the name since the start, or 0. Rests until next_look_ns. */
uint32_t process_wait_look(struct process_wait *wait);
void process_wait_cleanup(struct process_wait *wait);
