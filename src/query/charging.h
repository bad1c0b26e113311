/* How one sample enters a view's costs. */
#pragma once

#include "query/view.h"

struct charging {
    const struct view *view;
    size_t counted; /* the event whose samples a cost counts */
    size_t plain; /* the same among the profile's events, if its values need no more than adding */
};

static inline struct charging charging_of(const struct view *view)
{
    size_t counted = view_is_stall_event(view, view->weight) ? view->time : view->weight,
           plain = counted - COST_FIRST_EVENT;
    bool is_plain = plain < view->profile->events.count && view->intakes.items[plain].scale == 1 &&
                    !view->intakes.items[plain].total && !view->profile->repeats.count;
    return (struct charging){view, counted, is_plain ? plain : SIZE_MAX};
}

/*
 * Adds the sample to two costs `times` times; -1 takes it back. Returns how the number of samples
 * changes beyond what a cost counts.
 */
static inline uint64_t charge_sample(struct charging charging, const struct profile_sample *sample,
                                     uint64_t times, uint64_t *first, uint64_t *second)
{
    const struct view *view = charging.view;
    size_t event = COST_FIRST_EVENT + (size_t)sample->event;
    uint64_t value = times * sample->value, counted = times, others = 0;
    if (__builtin_expect(sample->event != charging.plain || sample->continues, false)) {
        uint64_t count = times * profile_sample_count(view->profile, sample);
        size_t total = view->intakes.items[sample->event].total;
        value = times * view_sample_value(view, sample);
        counted = view_sample_is_of(view, sample, charging.counted) ? count : 0;
        others = (sample->continues ? 0 : count) - counted;
        first[total] += total ? value : 0;
        second[total] += total ? value : 0;
    }
    first[COST_SAMPLES] += counted;
    first[event] += value;
    second[COST_SAMPLES] += counted;
    second[event] += value;
    return others;
}
