#include "query/view.h"

#include "os/parallel.h"
#include "profile/lacks.h"
#include "query/carried.h"
#include "query/choice.h"
#include "query/hw_intake.h"
#include "query/skeleton.h"
#include "query/tally_order.h"
#include "query/tallying.h"
#include "query/wait_caller.h"

static const struct profile_location *location_of(const struct profile *profile, uint32_t stack)
{
    return &profile->locations.items[profile->stacks.items[stack].location];
}

uint32_t view_frame(const struct view *view, uint32_t stack)
{
    const struct profile *profile = view->profile;
    const struct profile_location *location = location_of(profile, stack);
    enum stack_mode mode = view->selection->stack_mode;
    bool is_system = mode != STACKS_ALL && view->is_system[location->module];
    uint32_t calling_module =
        is_system ? location_of(profile, profile->stacks.items[stack].caller)->module : 0;
    /* The outermost frame always stays, or a stack without user code would lose its cost. */
    if (calling_module && (mode == STACKS_USER_ONLY || view->is_system[calling_module]))
        return 0;
    return is_system || view->selection->hides_inlines
               ? profile_outer_frame(profile, location->frame)
               : location->frame;
}

bool event_is_cpu_time(const struct profile_event *event)
{
    const char *modifiers = strchrnul(event->name, ':');
    SCOPED(heap) char *name = xstrndup(event->name, (size_t)(modifiers - event->name));
    /* What the kernel alone takes would pass for all the time. */
    bool is_kernel_only = strchr(modifiers, 'k') && !strchr(modifiers, 'u');
    return event->unit == UNIT_NANOSECONDS && !is_kernel_only &&
           (text_equal(name, "cpu-clock") || text_equal(name, "task-clock"));
}

static const struct profile_event stall_events[STALL_EVENT_COUNT] = {
    [WAIT_TIME] = {.name = "wait-time", UNIT_NANOSECONDS},
    [WAIT_COUNT] = {.name = "wait-count", UNIT_COUNT},
    [PREEMPTED_TIME] = {.name = "preempted-time", UNIT_NANOSECONDS},
    [WALL_TIME] = {.name = "wall-time", UNIT_NANOSECONDS},
};

static void list_events(struct view *view)
{
    const struct profile *profile = view->profile;
    view_take_events(view);
    const char *analysis = profile_property(profile, "analysis");
    if (profile->stall_index.stalls.count || text_equal(analysis, "threading") ||
        text_equal(analysis, "locksandwaits")) {
        view->stalls = COST_FIRST_EVENT + view->events.count;
        FOR_EACH_IN_ARRAY (event, stall_events)
            vector_push(&view->events, *event);
    }
    view->costs.width = COST_FIRST_EVENT + view->events.count;
}

static struct error *unknown_event(const char *name, const string_list *names)
{
    FOR_EACH_IN_ARRAY (event, stall_events)
        if (text_equal(event->name, name))
            return error_usage(
                "this result has no waits, so no %s; 'sonde collect threading' records them", name);
    return choice_error("event", name, names);
}

static struct error *choose_events(struct view *view)
{
    const char *wanted =
        view->selection->event ? view->selection->event : view->selection->preferred_event;
    SCOPED(string_list) string_list names = {0};
    view->weight = view_usual_weight(view);
    FOR_EACH (event, &view->events) {
        size_t index = COST_FIRST_EVENT + names.count;
        if (!view->time && event->period && event_is_cpu_time(event))
            view->time = index;
        if (wanted && text_equal(event->name, wanted))
            view->weight = index;
        string_list_add(&names, event->name);
    }
    if (view->selection->event && !string_list_has(&names, view->selection->event))
        return unknown_event(view->selection->event, &names);
    if (view->selection->shows_wakers && !view->stalls)
        return unknown_event("wait-time", &names);
    return view->selection->event ? view_check_weight(view) : NULL;
}

static struct tally *tallies_of_sites(const struct view *view)
{
    const struct stall_index *index = &view->profile->stall_index;
    struct tally *tallies = xcalloc(index->sites.count + 1, sizeof *tallies), *tally = tallies;
    if (!index->sites.count)
        return tallies;
    SCOPED(caller_finder) struct caller_finder finder = caller_finder_of(view);
    FOR_EACH (site, &index->sites) {
        *tally = caller_find(&finder, site->stack);
        tally->stack = site->stack;
        tally->site = site;
        tally++->waker_frame = caller_find(&finder, site->waker_stack).frame;
    }
    return tallies;
}

static void charge_wakers(const struct view *view, struct tally *sites)
{
    SCOPED(caller_finder) struct caller_finder finder = caller_finder_of(view);
    for (struct tally *tally = sites; tally->site; tally++) {
        if (!tally_is_wait(tally))
            continue;
        tally->stack = stall_waker_stack(&view->profile->stall_index, tally->site);
        struct tally caller = caller_find(&finder, tally->stack);
        tally->location = caller.location;
        tally->frame = caller.frame;
    }
}

static void grow_skeleton(void *view)
{
    skeleton_of(view);
}

static struct error *open_view(struct view *view, const struct view *relative,
                               enum view_detail detail)
{
    list_events(view);
    view->has_counts = !profile_lacks(view->profile, LACKS_SAMPLE_COUNTS);
    view->total = xcalloc(view->costs.width, sizeof *view->total);
    TRY(carried_check_selection(view->profile, view->selection));
    TRY(choose_events(view));
    ground_join(view, relative);
    SCOPED(background)
    struct background *job = detail & EXPECTS_CALLS ? background_start(grow_skeleton, view) : NULL;
    SCOPED(heap) struct tally *sites = tallies_of_sites(view);
    sieve_open(&view->sieve, view, sites, detail & TELLS_TASKS);
    if (view->selection->shows_wakers)
        charge_wakers(view, sites);
    view_add_up(view, detail % VIEW_DETAIL_LIMIT, sites);
    if (!(detail & IN_ANY_ORDER))
        view_put_in_order(view);
    return NULL;
}

struct error *view_open(struct view *view, const struct profile *profile,
                        const struct selection *selection, enum view_detail detail)
{
    *view = (struct view){.profile = profile, .selection = selection};
    return open_view(view, NULL, detail);
}

struct error *view_open_beside(struct view *view, const struct view *relative,
                               const struct selection *selection, enum view_detail detail)
{
    *view = (struct view){.profile = relative->profile, .selection = selection};
    return open_view(view, relative, detail);
}

enum view_detail view_detail_for(const key_list *keys)
{
    unsigned asked = 0;
    FOR_EACH (key, keys)
        asked |= 1U << *key;
    if (!(asked & ~(unsigned)KEYS_OF_STACKS))
        return BY_STACK;
    return (asked & KEYS_OF_THREADS ? TELLS_THREADS : 0) | (asked & 1 << KEY_CPU ? TELLS_CPUS : 0) |
           (asked & 1 << KEY_TASK ? TELLS_TASKS : 0) |
           (asked & (1 << KEY_SOURCE_LINE | 1 << KEY_ADDRESS) ? MERGES_CALLERS : MERGES_LINES);
}

void view_cleanup(struct view *view)
{
    vector_free(&view->events);
    vector_free(&view->intakes);
    string_pool_cleanup(&view->names);
    vector_free(&view->tallies);
    vector_free(&view->first_rows);
    costs_cleanup(&view->costs);
    costs_cleanup(&view->thread_costs);
    free(view->total);
    sieve_cleanup(&view->sieve);
    ground_leave(view->ground);
}

double view_percent(const struct view *view, const uint64_t *cost)
{
    return percent_of(cost[view->weight], view->total[view->weight]);
}
