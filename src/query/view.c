#include "query/view.h"

#include "query/choice.h"
#include "query/keys.h"

static bool is_system_module(const struct profile_module *module)
{
    static const char *const runtimes[] = {
        "libc.so",  "libc-2.",    "libc.musl", "ld-",       "ld.so",     "libm.so", "libm-2.",
        "libdl.so", "libpthread", "librt.so",  "libgcc_s.", "libstdc++", "libc++",  "libuClibc",
    };
    if (module->kind == MODULE_KERNEL || module->kind == MODULE_DRIVER ||
        module->kind == MODULE_MEMORY)
        return true;
    FOR_EACH_IN_ARRAY (prefix, runtimes)
        if (text_starts_with(module->name, *prefix) && strstr(module->name, ".so"))
            return true;
    return false;
}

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
    uint32_t calling_module = location_of(profile, profile->stacks.items[stack].caller)->module;
    /* The outermost frame always stays, or a stack without user code would lose its cost. */
    if (is_system && calling_module &&
        (mode == STACKS_USER_ONLY || view->is_system[calling_module]))
        return 0;
    return is_system || view->selection->hides_inlines
               ? profile_outer_frame(profile, location->frame)
               : location->frame;
}

bool event_is_cpu_time(const struct profile_event *event)
{
    return event->unit == UNIT_NANOSECONDS &&
           (text_equal(event->name, "cpu-clock") || text_equal(event->name, "task-clock"));
}

static struct error *choose_events(struct view *view)
{
    const struct profile *profile = view->profile;
    SCOPED(string_list) string_list names = {0};
    view->weight = profile->events.count ? COST_FIRST_EVENT : COST_SAMPLES;
    FOR_EACH (event, &profile->events) {
        size_t index = COST_FIRST_EVENT + names.count;
        if (!view->time && event->period && event_is_cpu_time(event))
            view->time = index;
        if (view->selection->event && text_equal(event->name, view->selection->event))
            view->weight = index;
        string_list_add(&names, event->name);
    }
    if (view->selection->event && !string_list_has(&names, view->selection->event))
        return choice_error("event", view->selection->event, &names);
    return NULL;
}

/* `verdicts` has a map for each filter, since comparing names is slow. */
static bool passes_filters(const struct view *view, const struct tally *tally, struct map *verdicts)
{
    enum { DIFFERS = 1, MATCHES };
    unsigned asked_keys = 0, matched_keys = 0;
    FOR_EACH (filter, &view->selection->filters) {
        struct map *known = verdicts++;
        uint64_t id = key_id(view->profile, tally, filter->key);
        if (!map_get(known, id))
            map_put(known, id,
                    key_matches(view->profile, tally, filter->key, filter->value) ? MATCHES
                                                                                  : DIFFERS);
        bool matches = map_get(known, id) == MATCHES;
        if (filter->is_negated && matches)
            return false;
        asked_keys |= (unsigned)!filter->is_negated << filter->key;
        matched_keys |= (unsigned)matches << filter->key;
    }
    return asked_keys == matched_keys;
}

static void add_up_samples(struct view *view, const struct tally_index *index)
{
    const struct selection *selection = view->selection;
    const struct profile_sample *samples = view->profile->samples.items;
    uint64_t from_ns = selection->has_time_range ? selection->from_ns : 0;
    uint64_t to_ns = selection->has_time_range ? selection->to_ns : UINT64_MAX;
    vector_resize(&view->costs.numbers, index->tallies.count * view->costs.width);
    for (size_t id = 0; id < view->profile->samples.count; id++) {
        if (samples[id].time_ns < from_ns || samples[id].time_ns >= to_ns)
            continue;
        uint64_t *cost = view->costs.numbers.items + index->of_sample[id] * view->costs.width;
        cost[COST_SAMPLES] += !samples[id].continues;
        cost[COST_FIRST_EVENT + samples[id].event] += samples[id].value;
    }
}

static void keep_tallies(struct view *view, const struct tally_index *index)
{
    size_t filter_count = view->selection->filters.count, width = view->costs.width;
    SCOPED(heap) struct map *verdicts = xcalloc(filter_count + 1, sizeof *verdicts);
    for (size_t id = 0; id < index->tallies.count; id++) {
        struct tally tally = index->tallies.items[id];
        while (tally.stack && !(tally.frame = view_frame(view, tally.stack)))
            tally.stack = view->profile->stacks.items[tally.stack].caller;
        tally.location = view->profile->stacks.items[tally.stack].location;
        view->passes_filters[id] = passes_filters(view, &tally, verdicts);
        if (!view->passes_filters[id] || costs_is_zero(&view->costs, id))
            continue;
        uint64_t *kept = view->costs.numbers.items + view->tallies.count * width;
        for (size_t i = 0; i < width; i++)
            view->total[i] += kept[i] = view->costs.numbers.items[id * width + i];
        vector_push(&view->tallies, tally);
    }
    for (size_t i = 0; i < filter_count; i++)
        map_cleanup(&verdicts[i]);
}

struct error *view_open_indexed(struct view *view, const struct tally_index *index,
                                const struct selection *selection)
{
    const struct profile *profile = index->profile;
    *view = (struct view){.profile = profile,
                          .selection = selection,
                          .costs.width = COST_FIRST_EVENT + profile->events.count};
    view->total = xcalloc(view->costs.width, sizeof *view->total);
    view->passes_filters = xcalloc(index->tallies.count + 1, sizeof *view->passes_filters);
    view->is_system = xcalloc(profile->modules.count + 1, sizeof *view->is_system);
    for (size_t module = 1; module < profile->modules.count; module++)
        view->is_system[module] = is_system_module(&profile->modules.items[module]);
    TRY(choose_events(view));
    add_up_samples(view, index);
    keep_tallies(view, index);
    return NULL;
}

struct error *view_open(struct view *view, const struct profile *profile,
                        const struct selection *selection)
{
    SCOPED(tally_index) struct tally_index index = tally_index_of(profile);
    return view_open_indexed(view, &index, selection);
}

void view_cleanup(struct view *view)
{
    vector_free(&view->tallies);
    costs_cleanup(&view->costs);
    free(view->total);
    free(view->passes_filters);
    free(view->is_system);
}

double view_percent(const struct view *view, const uint64_t *cost)
{
    uint64_t total = view->total[view->weight];
    return total ? 100 * (double)cost[view->weight] / (double)total : 0;
}
