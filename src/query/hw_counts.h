/* What a profile's raw counts mean: multiplexing, absence, and one event on several kinds of core.
 */
#pragma once

#include "profile/profile.h"

/* A kind of core that ran less than this part of a cost may be left out of its figures. */
#define NEGLIGIBLE_CORE_SHARE 0.01

/* The part of the time in which it had a counter. */
double event_running_share(const struct profile_event *event);
/* It could not be opened, never got a counter, or got one that is stuck at zero. */
bool event_is_absent(const struct profile *profile, const struct profile_event *event);
/* Whether it stayed at zero on a PMU that does so for events which every program causes. */
bool event_is_stuck(const struct profile *profile, const struct profile_event *event);

struct event_name {
    const char *pmu, *base;
};

/* `cpu_core` and `cycles` of `cpu_core/cycles/`; NULL and the name if it names no PMU. */
struct event_name event_name_split(struct string_pool *pool, const char *name);
/* Whether it is one of several events that add up to its base name, one on each kind of core. */
bool event_is_part(const struct profile *profile, const struct profile_event *event);
