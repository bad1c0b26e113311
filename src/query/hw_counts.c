#include "query/hw_counts.h"

#include "base/text.h"

/* No working counter of these stays at zero for so many cycles. */
#define WITNESS_CYCLES 1e7
#define WITNESSES                                                                                  \
    "instructions branches L1-dcache-loads stalled-cycles-frontend stalled-cycles-backend "        \
    "br_pred br_retired l1d_cache l1i_cache op_spec stall_slot stall_frontend ex_ret_ops "         \
    "uops_issued.any uops_retired.slots topdown.slots_p topdown_retiring.all"

double event_running_share(const struct profile_event *event)
{
    return event->running_ns < event->enabled_ns
               ? (double)event->running_ns / (double)event->enabled_ns
               : 1;
}

struct event_name event_name_split(struct string_pool *pool, const char *name)
{
    const char *first = strchr(name, '/'), *last = strrchr(name, '/');
    if (first == last)
        return (struct event_name){NULL, string_pool_intern(pool, name)};
    SCOPED(heap) char *pmu = xasprintf("%.*s", (int)(first - name), name);
    SCOPED(heap)
    char *base = xasprintf("%.*s%s%s", (int)(last - first - 1), first + 1,
                           last[1] && last[1] != ':' ? ":" : "", last + 1);
    return (struct event_name){string_pool_intern(pool, pmu), string_pool_intern(pool, base)};
}

static bool stayed_at_zero(const struct profile_event *event)
{
    return event->running_ns && !event->counted;
}

bool event_is_stuck(const struct profile *profile, const struct profile_event *event)
{
    if (!stayed_at_zero(event))
        return false;
    SCOPED(string_pool) struct string_pool pool = {0};
    struct event_name own = event_name_split(&pool, event->name);
    bool suspects_all = *profile_property(profile, "cpu_cores"), has_witness = false;
    double cycles = 0;
    FOR_EACH (other, &profile->events) {
        struct event_name name = event_name_split(&pool, other->name);
        if (name.pmu == own.pmu && text_equal(name.base, "cycles"))
            cycles = (double)other->counted;
        has_witness |= name.pmu == own.pmu && (suspects_all || other == event) &&
                       stayed_at_zero(other) && text_has_word(WITNESSES, name.base);
    }
    return has_witness && cycles >= WITNESS_CYCLES;
}

bool event_is_absent(const struct profile *profile, const struct profile_event *event)
{
    return event->flags & EVENT_ABSENT ||
           (event->enabled_ns && !event->running_ns && !event->counted) ||
           event_is_stuck(profile, event);
}

static size_t count_namesakes(const struct profile *profile, struct string_pool *pool,
                              const char *base)
{
    size_t count = 0;
    FOR_EACH (event, &profile->events) {
        struct event_name name = event_name_split(pool, event->name);
        if (name.base == base && !name.pmu)
            return 0;
        count += name.base == base;
    }
    return count;
}

bool event_is_part(const struct profile *profile, const struct profile_event *event)
{
    SCOPED(string_pool) struct string_pool pool = {0};
    struct event_name own = event_name_split(&pool, event->name);
    /* The same code means different things to different cores. */
    if (!own.pmu || strchr(own.base, '='))
        return false;
    size_t count = count_namesakes(profile, &pool, own.base);
    /* Of three kinds of core, two make no total. */
    FOR_EACH (other, &profile->events) {
        struct event_name name = event_name_split(&pool, other->name);
        if (name.pmu == own.pmu && count_namesakes(profile, &pool, name.base) > count)
            return false;
    }
    return count > 1;
}
