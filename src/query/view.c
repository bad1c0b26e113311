#include "query/view.h"

#include "query/carried.h"
#include "query/choice.h"
#include "query/hw_intake.h"
#include "query/wait_caller.h"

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

static void charge_sites(const struct view *view, struct tally *leaves)
{
    SCOPED(caller_finder)
    struct caller_finder finder =
        caller_finder_of(view->profile, view->is_system, view->selection->hides_inlines);
    FOR_EACH (site, &view->profile->stall_index.sites) {
        *leaves = caller_find(&finder, site->stack);
        leaves->stack = site->stack;
        leaves->site = site;
        leaves++->waker_frame = caller_find(&finder, site->waker_stack).frame;
    }
}

static void charge_wakers(const struct view *view, struct tally *leaves)
{
    const struct stall_index *index = &view->profile->stall_index;
    SCOPED(caller_finder)
    struct caller_finder finder =
        caller_finder_of(view->profile, view->is_system, view->selection->hides_inlines);
    struct tally *leaf = leaves + view->profile->stacks.count;
    for (; leaf->site; leaf++) {
        if (!tally_is_wait(leaf))
            continue;
        leaf->stack = stall_waker_stack(index, leaf->site);
        struct tally caller = caller_find(&finder, leaf->stack);
        leaf->location = caller.location;
        leaf->frame = caller.frame;
    }
}

static size_t leaf_count(const struct profile *profile)
{
    return profile->stacks.count + profile->stall_index.sites.count;
}

/* A stack that ends in a hidden node is charged to the nearest caller that is shown. */
static struct tally *leaves_of(const struct view *view)
{
    const struct profile *profile = view->profile;
    struct tally *leaves = xcalloc(leaf_count(profile) + 1, sizeof *leaves);
    for (uint32_t id = 1; id < profile->stacks.count; id++) {
        const struct profile_stack *stack = &profile->stacks.items[id];
        uint32_t frame = view_frame(view, id);
        leaves[id] =
            frame ? (struct tally){id, .location = stack->location, frame} : leaves[stack->caller];
    }
    charge_sites(view, leaves + profile->stacks.count);
    return leaves;
}

struct tallying {
    struct view *view;
    const struct tally *leaves;
    enum view_detail detail;
    uint64_t from_ns, to_ns;
    uint32_t *by_id; /* by leaf or thread: a tally plus one */
    struct hash_index by_everything;
};

/* What a sample or a stall is tallied by. */
struct occasion {
    uint32_t leaf, thread, cpu;
    uint64_t time_ns;
};

static size_t add_tally(const struct tallying *tallying, struct occasion occasion, const char *task)
{
    struct view *view = tallying->view;
    struct tally tally = tallying->leaves[occasion.leaf];
    tally.thread = occasion.thread;
    tally.cpu = occasion.cpu;
    tally.task = task;
    costs_row(&view->costs, view->tallies.count);
    vector_push(&view->tallies, tally);
    return view->tallies.count - 1;
}

static size_t find_detailed_tally(struct tallying *tallying, struct occasion occasion)
{
    const char *task = task_at(&tallying->view->sieve.tasks, occasion.thread, occasion.time_ns);
    const struct tally *leaf = &tallying->leaves[occasion.leaf];
    uint64_t hash = hash_pair((uint64_t)leaf->stack << 32 | occasion.thread,
                              (uintptr_t)task + (uintptr_t)leaf->site + occasion.cpu);
    FOR_EACH_MATCH (match, &tallying->by_everything, hash) {
        const struct tally *tally = &tallying->view->tallies.items[match.id];
        if (tally->stack == leaf->stack && tally->site == leaf->site &&
            tally->thread == occasion.thread && tally->cpu == occasion.cpu && tally->task == task)
            return match.id;
    }
    hash_index_add(&tallying->by_everything, hash, tallying->view->tallies.count);
    return add_tally(tallying, occasion, task);
}

static inline size_t find_tally(struct tallying *tallying, struct occasion occasion)
{
    if (tallying->detail == BY_EVERYTHING)
        return find_detailed_tally(tallying, occasion);
    uint32_t *known =
        &tallying->by_id[tallying->detail == BY_STACK ? occasion.leaf : occasion.thread];
    if (!*known)
        *known = (uint32_t)add_tally(tallying, occasion, NULL) + 1;
    return *known - 1;
}

/* Until all are added, a tally's count holds only how it differs from its cost's. */
static void add_other_sample(struct view *view, size_t tally, const struct profile_sample *sample,
                             size_t counted)
{
    uint64_t *cost = costs_row(&view->costs, tally), value = view_sample_value(view, sample);
    uint64_t count = profile_sample_count(view->profile, sample);
    uint64_t own_count = view_sample_is_of(view, sample, counted) ? count : 0;
    cost[COST_SAMPLES] += own_count;
    cost[COST_FIRST_EVENT + sample->event] += value;
    if (view->intakes.items[sample->event].total)
        cost[view->intakes.items[sample->event].total] += value;
    view->tallies.items[tally].sample_count += (sample->continues ? 0 : count) - own_count;
}

/* The hottest loop of every query. A plain sample begins a record, carries the weight and needs no
 * scaling. */
static void add_up_samples(struct tallying *tallying)
{
    struct view *view = tallying->view;
    const struct sieve sieve = view->sieve;
    uint64_t from_ns = tallying->from_ns, to_ns = tallying->to_ns;
    size_t width = view->costs.width,
           counted =
               view->stalls && view->weight == view->stalls + WALL_TIME ? view->time : view->weight;
    size_t plain = counted - COST_FIRST_EVENT;
    if (plain >= view->profile->events.count || view->intakes.items[plain].scale != 1 ||
        view->intakes.items[plain].total || view->profile->repeats.count)
        plain = SIZE_MAX;
    FOR_EACH (sample, &view->profile->samples) {
        if (sample->time_ns < from_ns || sample->time_ns >= to_ns || !sieve_takes(&sieve, sample))
            continue;
        size_t tally = find_tally(tallying, (struct occasion){sample->stack, sample->thread,
                                                              sample->cpu, sample->time_ns});
        uint64_t *cost = view->costs.numbers.items + tally * width;
        if (sample->event == plain && !sample->continues) {
            cost[COST_SAMPLES]++;
            cost[counted] += sample->value;
        } else {
            add_other_sample(view, tally, sample, counted);
        }
    }
    FOR_EACH (tally, &view->tallies)
        tally->sample_count += view_cost(view, tally)[COST_SAMPLES];
}

/* A wait that the time range cuts still counts as one. */
static void add_up_stalls(struct tallying *tallying)
{
    struct view *view = tallying->view;
    const struct stall_index *index = &view->profile->stall_index;
    size_t weight = view->weight - view->stalls;
    bool counts_waits = weight == WAIT_TIME || weight == WAIT_COUNT || weight == WALL_TIME,
         counts_preemptions = weight == PREEMPTED_TIME || weight == WALL_TIME;
    FOR_EACH (stall, &index->stalls) {
        double share = stall_share_within(stall, tallying->from_ns, tallying->to_ns);
        if (share == 0 || !sieve_takes_stall(&view->sieve, stall))
            continue;
        size_t tally = find_tally(
            tallying, (struct occasion){(uint32_t)view->profile->stacks.count + stall->site,
                                        stall->thread, CPU_UNKNOWN, stall->start_ns});
        uint64_t *cost = view->costs.numbers.items + tally * view->costs.width;
        uint64_t count = MAX(part_of(stall->count, share), 1);
        bool is_wait = index->sites.items[stall->site].kind;
        cost[COST_SAMPLES] += (is_wait ? counts_waits : counts_preemptions) ? count : 0;
        cost[view->stalls + WAIT_COUNT] += is_wait ? count : 0;
        cost[view->stalls + (is_wait ? WAIT_TIME : PREEMPTED_TIME)] +=
            part_of(stall->time_ns, share);
    }
}

static void add_up_tallies(struct view *view)
{
    for (size_t tally = 0; tally < view->tallies.count; tally++) {
        uint64_t *cost = costs_row(&view->costs, tally), *stalls = cost + view->stalls;
        if (view->stalls)
            stalls[WALL_TIME] =
                (view->time ? cost[view->time] : 0) + stalls[WAIT_TIME] + stalls[PREEMPTED_TIME];
        for (size_t i = 0; i < view->costs.width; i++)
            view->total[i] += cost[i];
        view->sample_count += view->tallies.items[tally].sample_count;
    }
}

struct error *view_open(struct view *view, const struct profile *profile,
                        const struct selection *selection, enum view_detail detail)
{
    *view = (struct view){.profile = profile, .selection = selection};
    list_events(view);
    view->total = xcalloc(view->costs.width, sizeof *view->total);
    view->is_system = xcalloc(profile->modules.count + 1, sizeof *view->is_system);
    for (size_t module = 1; module < profile->modules.count; module++)
        view->is_system[module] = is_system_module(&profile->modules.items[module]);
    TRY(carried_check_selection(profile, selection));
    TRY(choose_events(view));
    SCOPED(heap) struct tally *leaves = leaves_of(view);
    SCOPED(heap)
    uint32_t *by_id = xcalloc(MAX(leaf_count(profile), profile->threads.count) + 1, sizeof *by_id);
    sieve_open(&view->sieve, profile, selection, leaves, detail == BY_EVERYTHING);
    if (selection->shows_wakers)
        charge_wakers(view, leaves);
    struct tallying tallying = {view,
                                leaves,
                                detail,
                                selection->has_time_range ? selection->from_ns : 0,
                                selection->has_time_range ? selection->to_ns : UINT64_MAX,
                                .by_id = by_id};
    vector_reserve(&view->tallies, 1);
    add_up_samples(&tallying);
    add_up_stalls(&tallying);
    add_up_tallies(view);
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
    vector_free(&view->events);
    vector_free(&view->intakes);
    string_pool_cleanup(&view->names);
    vector_free(&view->tallies);
    costs_cleanup(&view->costs);
    free(view->total);
    sieve_cleanup(&view->sieve);
    free(view->is_system);
}

double view_percent(const struct view *view, const uint64_t *cost)
{
    return percent_of(cost[view->weight], view->total[view->weight]);
}
