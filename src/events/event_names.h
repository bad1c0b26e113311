/* The events that Linux names alike on every CPU, by perf's names and by VTune's. */
#pragma once

#include "base/memory.h"

enum { GENERIC_EVENT_COUNT = 62 };

struct generic_event {
    char name[32];
    uint32_t type, config;
};

struct generic_event generic_event_at(size_t index);
/* The index of a name or an alias, in any letter case; GENERIC_EVENT_COUNT if it is neither. */
size_t generic_event_find(const char *name);
/* Its other names, each after a space. */
const char *generic_event_aliases(size_t index);
