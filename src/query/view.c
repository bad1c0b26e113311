#include "query/view.h"

#include "query/choice.h"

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

/* A stack that ends in a hidden node is charged to the nearest caller that is shown. */
static struct tally *leaves_of(const struct view *view)
{
    const struct profile *profile = view->profile;
    struct tally *leaves = xcalloc(profile->stacks.count + 1, sizeof *leaves);
    for (uint32_t id = 1; id < profile->stacks.count; id++) {
        const struct profile_stack *stack = &profile->stacks.items[id];
        uint32_t frame = view_frame(view, id);
        leaves[id] =
            frame ? (struct tally){id, .location = stack->location, frame} : leaves[stack->caller];
    }
    return leaves;
}

struct tallying {
    struct view *view;
    const struct tally *leaves;
    enum view_detail detail;
    uint32_t *by_id; /* by stack or thread: a tally plus one */
    struct hash_index by_everything;
};

static size_t add_tally(const struct tallying *tallying, const struct profile_sample *sample,
                        const char *task)
{
    struct view *view = tallying->view;
    struct tally tally = tallying->leaves[sample->stack];
    tally.thread = sample->thread;
    tally.cpu = sample->cpu;
    tally.task = task;
    costs_row(&view->costs, view->tallies.count);
    vector_push(&view->tallies, tally);
    return view->tallies.count - 1;
}

static size_t find_detailed_tally(struct tallying *tallying, const struct profile_sample *sample)
{
    const char *task = task_at(&tallying->view->sieve.tasks, sample->thread, sample->time_ns);
    uint32_t stack = tallying->leaves[sample->stack].stack;
    uint64_t hash =
        hash_pair((uint64_t)stack << 32 | sample->thread, (uintptr_t)task + sample->cpu);
    FOR_EACH_MATCH (match, &tallying->by_everything, hash) {
        const struct tally *tally = &tallying->view->tallies.items[match.id];
        if (tally->stack == stack && tally->thread == sample->thread && tally->cpu == sample->cpu &&
            tally->task == task)
            return match.id;
    }
    hash_index_add(&tallying->by_everything, hash, tallying->view->tallies.count);
    return add_tally(tallying, sample, task);
}

static size_t find_tally(struct tallying *tallying, const struct profile_sample *sample)
{
    if (tallying->detail == BY_EVERYTHING)
        return find_detailed_tally(tallying, sample);
    uint32_t *known =
        &tallying->by_id[tallying->detail == BY_STACK ? sample->stack : sample->thread];
    if (!*known)
        *known = (uint32_t)add_tally(tallying, sample, NULL) + 1;
    return *known - 1;
}

static void add_up_samples(struct tallying *tallying)
{
    struct view *view = tallying->view;
    const struct selection *selection = view->selection;
    uint64_t from_ns = selection->has_time_range ? selection->from_ns : 0;
    uint64_t to_ns = selection->has_time_range ? selection->to_ns : UINT64_MAX;
    FOR_EACH (sample, &view->profile->samples) {
        if (sample->time_ns < from_ns || sample->time_ns >= to_ns ||
            !sieve_takes(&view->sieve, sample))
            continue;
        size_t tally = find_tally(tallying, sample);
        uint64_t *cost = view->costs.numbers.items + tally * view->costs.width;
        cost[COST_SAMPLES] += !sample->continues;
        cost[COST_FIRST_EVENT + sample->event] += sample->value;
    }
    for (size_t i = 0; i < view->costs.numbers.count; i++)
        view->total[i % view->costs.width] += view->costs.numbers.items[i];
}

struct error *view_open(struct view *view, const struct profile *profile,
                        const struct selection *selection, enum view_detail detail)
{
    *view = (struct view){.profile = profile,
                          .selection = selection,
                          .costs.width = COST_FIRST_EVENT + profile->events.count};
    view->total = xcalloc(view->costs.width, sizeof *view->total);
    view->is_system = xcalloc(profile->modules.count + 1, sizeof *view->is_system);
    for (size_t module = 1; module < profile->modules.count; module++)
        view->is_system[module] = is_system_module(&profile->modules.items[module]);
    TRY(choose_events(view));
    SCOPED(heap) struct tally *leaves = leaves_of(view);
    SCOPED(heap)
    uint32_t *by_id =
        xcalloc(MAX(profile->stacks.count, profile->threads.count) + 1, sizeof *by_id);
    sieve_open(&view->sieve, profile, selection, leaves);
    struct tallying tallying = {view, leaves, detail, .by_id = by_id};
    vector_reserve(&view->tallies, 1);
    add_up_samples(&tallying);
    hash_index_cleanup(&tallying.by_everything);
    return NULL;
}

enum view_detail view_detail_for(const key_list *keys)
{
    FOR_EACH (key, keys)
        if (!(KEYS_OF_STACKS >> *key & 1))
            return BY_EVERYTHING;
    return BY_STACK;
}

void view_cleanup(struct view *view)
{
    vector_free(&view->tallies);
    costs_cleanup(&view->costs);
    free(view->total);
    sieve_cleanup(&view->sieve);
    free(view->is_system);
}

double view_percent(const struct view *view, const uint64_t *cost)
{
    uint64_t total = view->total[view->weight];
    return total ? 100 * (double)cost[view->weight] / (double)total : 0;
}
