#include "query/hw_intake.h"

#include "query/hw_counts.h"

static size_t total_for(struct view *view, const struct profile_event *part)
{
    const char *name = event_name_split(&view->names, part->name).base;
    for (size_t id = view->profile->events.count; id < view->events.count; id++)
        if (view->events.items[id].name == name)
            return id;
    vector_push(&view->events,
                (struct profile_event){name, part->unit,
                                       part->flags & (EVENT_USER_ONLY | EVENT_PRECISE),
                                       .period = part->period});
    return view->events.count - 1;
}

/* Its count is left to the readings, since each part has a scale of its own. */
static void add_to_total(struct view *view, size_t id)
{
    struct profile_event part = view->events.items[id];
    size_t total_id = total_for(view, &part);
    struct profile_event *total = &view->events.items[total_id];
    view->intakes.items[id].total = COST_FIRST_EVENT + total_id;
    total->flags &= part.flags | ~(uint32_t)EVENT_PRECISE;
    total->period = MIN(total->period, part.period);
    total->enabled_ns += part.enabled_ns;
    total->running_ns += part.running_ns;
}

/* A thread may pass over one kind of core too quickly for every event to have its turn there. */
static void mark_absent_totals(struct view *view)
{
    for (size_t id = 0; id < view->intakes.count; id++) {
        const struct profile_event *part = &view->events.items[id];
        if (!view->intakes.items[id].total || !(part->flags & EVENT_ABSENT))
            continue;
        struct profile_event *total =
            &view->events.items[view->intakes.items[id].total - COST_FIRST_EVENT];
        if (!part->enabled_ns ||
            (double)part->enabled_ns > NEGLIGIBLE_CORE_SHARE * (double)total->enabled_ns)
            total->flags |= EVENT_ABSENT;
    }
}

void view_take_events(struct view *view)
{
    const struct profile *profile = view->profile;
    FOR_EACH (event, &profile->events) {
        double share = event_running_share(event);
        vector_push(&view->events, *event);
        vector_last(&view->events)->flags |= event_is_absent(profile, event) ? EVENT_ABSENT : 0;
        vector_push(&view->intakes, (struct event_intake){.scale = share > 0 ? 1 / share : 1});
    }
    for (size_t id = 0; id < profile->events.count; id++)
        if (event_is_part(profile, &profile->events.items[id]))
            add_to_total(view, id);
    mark_absent_totals(view);
}

bool view_has_only_a_clock(const struct view *view)
{
    return view->profile->events.count == (view->time ? 1 : 0);
}

bool view_has_samples_of(const struct view *view, size_t index)
{
    if (index == COST_SAMPLES || view_is_stall_event(view, index))
        return true;
    return view_event(view, index)->period && !(view_event(view, index)->flags & EVENT_ABSENT);
}

size_t view_usual_weight(const struct view *view)
{
    for (size_t id = 0; id < view->intakes.count; id++) {
        size_t total = view->intakes.items[id].total;
        if (total && view_has_samples_of(view, total))
            return total;
        if (view_has_samples_of(view, COST_FIRST_EVENT + id))
            return COST_FIRST_EVENT + id;
    }
    return view->events.count ? COST_FIRST_EVENT : COST_SAMPLES;
}

struct error *view_check_weight(const struct view *view)
{
    if (view_has_samples_of(view, view->weight))
        return NULL;
    const struct profile_event *event = view_event(view, view->weight);
    return error_usage("%s %s, so it has no samples to weigh by; 'sonde report summary' lists the "
                       "events",
                       event->name,
                       event->flags & EVENT_ABSENT ? "could not be counted" : "was only counted");
}
