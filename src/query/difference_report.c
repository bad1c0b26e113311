/* The kinds of report that have a difference, as tables. */
#include "query/carried.h"
#include "query/comparable.h"
#include "query/difference_columns.h"
#include "query/difference_groups.h"
#include "query/difference_tasks.h"
#include "query/hw_intake.h"
#include "query/key_columns.h"
#include "query/keys.h"
#include "query/matching.h"
#include "query/podium.h"

#include <math.h>

typedef struct error *difference_maker(struct comparison *comparison, const key_list *keys,
                                       struct table *table);

static enum column_type cost_type(enum event_unit unit)
{
    return unit == UNIT_NANOSECONDS ? COLUMN_NANOSECONDS : COLUMN_COUNT;
}

/* An event that every run has samples of. */
struct common_event {
    size_t column;
    size_t *sources; /* by run: its index within a cost */
    double *sums;    /* by group and side */
};

typedef VECTOR(struct common_event) common_events;

static void common_events_cleanup(common_events *events)
{
    FOR_EACH (event, events) {
        free(event->sources);
        free(event->sums);
    }
    vector_free(events);
}

/* 0 if the view has no such event. */
static size_t find_alike(const struct view *view, const struct view *model, size_t source)
{
    size_t found = 0;
    for (size_t own = COST_FIRST_EVENT; own < view->costs.width; own++)
        if (view_has_samples_of(view, own) && events_are_alike(model, source, view, own) &&
            (!found || text_equal(view_event(view, own)->name, view_event(model, source)->name)))
            found = own;
    return found;
}

static common_events common_events_of(const struct comparison *comparison,
                                      const struct difference_grouping *grouping)
{
    common_events events = {0};
    const struct view *first = &comparison->runs.items[0].view;
    for (size_t source = COST_FIRST_EVENT;
         source < first->costs.width && !view_is_stall_event(first, source); source++) {
        SCOPED(heap) size_t *sources = xcalloc(comparison->runs.count, sizeof *sources);
        bool is_common = view_has_samples_of(first, source);
        for (size_t run = 0; is_common && run < comparison->runs.count; run++)
            is_common =
                (sources[run] = find_alike(&comparison->runs.items[run].view, first, source));
        if (!is_common)
            continue;
        double *sums = xcalloc(SIDE_COUNT * grouping->groups.count + 1, sizeof *sums);
        const uint32_t *group = grouping->group_of_tally.items;
        FOR_EACH (run, &comparison->runs)
            FOR_EACH (tally, &run->view.tallies)
                sums[SIDE_COUNT * *group++ + run->side] +=
                    (double)view_cost(&run->view, tally)[sources[run - comparison->runs.items]] *
                    run->scale / (double)comparison->run_counts[run->side];
        vector_push(&events, (struct common_event){.sources = TAKE(sources), sums});
    }
    return events;
}

static const char *const event_groups[] = {"baseline_events", "candidate_events",
                                           "difference_events"};

/* The columns of a JSON object must stand together, so an event's three are a stride apart. */
static void add_event_columns(struct table *table, const struct view *view, common_events *events)
{
    for (size_t part = 0; part < COUNT_OF(event_groups); part++) {
        FOR_EACH (event, events) {
            const char *name = view_event(view, event->sources[0])->name;
            bool is_change = part == DIFFERENCE_DIFFERENCE;
            event->column = part ? event->column : table->columns.count;
            vector_push(
                &table->columns,
                (struct column){name, name, is_change ? COLUMN_COUNT_CHANGE : COLUMN_COUNT,
                                is_change && event->sources[0] != view->weight ? IN_ALL : IN_DATA,
                                .group = event_groups[part], .dispensability = 4});
        }
    }
}

static bool has_common_events(const common_events *events, size_t group)
{
    FOR_EACH (event, events)
        if (event->sums[SIDE_COUNT * group] > 0 || event->sums[SIDE_COUNT * group + 1] > 0)
            return true;
    return false;
}

static void set_events(struct table *table, uint32_t row, const common_events *events, size_t group)
{
    FOR_EACH (event, events) {
        const double *sums = &event->sums[SIDE_COUNT * group];
        struct cell *cells = table_cell(table, row, event->column);
        for (size_t side = 0; side < SIDE_COUNT; side++)
            cells[side * events->count] =
                (struct cell){true, .number = (uint64_t)fmin(round(sums[side]), 0x1p63)};
        cells[DIFFERENCE_DIFFERENCE * events->count] =
            (struct cell){true, .real = round(sums[CANDIDATE]) - round(sums[BASELINE])};
    }
}

static void set_field(struct table *table, const struct key_layout *layout, enum key_field field,
                      const char *text)
{
    if (layout->columns[field])
        table_set_text(table, layout->columns[field], text);
}

/* On a narrow terminal, beside a function, it says less than the change does. */
static void let_module_go(struct table *table, const struct key_layout *layout)
{
    if (layout->columns[FIELD_FUNCTION])
        table->columns.items[layout->columns[FIELD_MODULE]].dispensability = 2;
}

/* As the candidate has them, if it has the row at all. */
static void set_names(struct table *table, uint32_t row, const struct comparison *comparison,
                      const struct key_layout *layout, const struct difference_group *group)
{
    const struct matching *matching = comparison->matching;
    enum side side = group->tallies[CANDIDATE] ? CANDIDATE : BASELINE;
    const struct tally *tally = group->tallies[side];
    const struct compared_run *run = group->runs[side];
    key_layout_fill(table, row, layout, run->profile, &(struct group){.tally = tally});
    set_field(table, layout, FIELD_FUNCTION, matching->functions.items[group->function].name);
    set_field(table, layout, FIELD_MODULE, matching_module_name(matching, group->module));
    set_field(table, layout, FIELD_WAIT_OBJECT,
              matched_wait_object(key_facts_of(run->profile, tally).wait_object));
    set_field(table, layout, FIELD_WAKER,
              matching->functions.items[matched_key_id(comparison, run, tally, KEY_WAKER)].name);
}

static void warn_of_keys(struct comparison *comparison, const key_list *keys)
{
    FOR_EACH (run, &comparison->runs) {
        SCOPED(warning_list) warning_list own = {0};
        carried_warn_of_keys(run->profile, keys, &own);
        comparison_take_warnings(comparison, run, &own);
    }
    FOR_EACH (module, &comparison->matching->modules)
        if (key_list_has(keys, KEY_ADDRESS) && module->has_many_builds && module->is_notable)
            warning_add(&comparison->warnings,
                        "%s was rebuilt, so its addresses are matched by their offsets in their "
                        "functions, which misleads where the code has changed",
                        module->name);
}

static void sum_sides(const struct comparison *comparison, uint64_t *whole)
{
    double sums[SIDE_COUNT] = {0};
    FOR_EACH (run, &comparison->runs)
        sums[run->side] += compared_run_cost(run);
    for (size_t side = 0; side < SIDE_COUNT; side++)
        whole[side] =
            (uint64_t)fmin(round(sums[side] / (double)comparison->run_counts[side]), 0x1p63);
}

static bool has_row(const struct difference_grouping *grouping, const common_events *events,
                    size_t id)
{
    const struct difference *difference = &grouping->groups.items[id].difference;
    return difference->costs[BASELINE] || difference->costs[CANDIDATE] ||
           has_common_events(events, id);
}

static void add_groups(struct comparison *comparison, const key_list *asked, bool shows_events,
                       struct table *table)
{
    enum group_key by_function = KEY_FUNCTION;
    key_list keys = asked->count ? *asked : (key_list){&by_function, 1, 0};
    warn_of_keys(comparison, &keys);
    SCOPED(difference_grouping)
    struct difference_grouping grouping = difference_grouping_of(comparison, &keys);
    SCOPED(common_events)
    common_events events =
        shows_events ? common_events_of(comparison, &grouping) : (common_events){0};
    table_add_difference(table, "", cost_type(comparison->unit));
    add_event_columns(table, &comparison->runs.items[0].view, &events);
    struct key_layout layout = key_layout_of(table, &keys);
    if (!key_list_has(&keys, KEY_MODULE))
        let_module_go(table, &layout);
    /* They differ from run to run. */
    static const enum key_field ids[] = {FIELD_PID, FIELD_TID};
    FOR_EACH_IN_ARRAY (id, ids)
        if (layout.columns[*id])
            table->columns.items[layout.columns[*id]].formats = 0;
    size_t old_line = layout.columns[FIELD_LINE]
                          ? table_add_column(table, "baseline_line", "Was Line", COLUMN_ID, IN_DATA)
                          : 0;
    uint64_t whole[SIDE_COUNT];
    sum_sides(comparison, whole);
    SCOPED(podium) struct podium podium = {.limit = comparison->heaviest};
    for (size_t id = 0; id < grouping.groups.count; id++)
        if (has_row(&grouping, &events, id))
            podium_offer(&podium, difference_size(&grouping.groups.items[id].difference));
    for (size_t id = 0; id < grouping.groups.count; id++) {
        const struct difference_group *group = &grouping.groups.items[id];
        const struct difference *difference = &group->difference;
        if (!has_row(&grouping, &events, id) ||
            !podium_admits(&podium, difference_size(difference)))
            continue;
        uint32_t row = table_add_row(table, NO_ROW, difference_size(difference));
        table_set_difference(table, 0, difference, whole);
        set_events(table, row, &events, id);
        set_names(table, row, comparison, &layout, group);
        const struct tally *old = old_line ? group->tallies[BASELINE] : NULL;
        uint32_t line = old ? group->runs[BASELINE]->profile->frames.items[old->frame].line : 0;
        if (line)
            table_set_number(table, old_line, line);
    }
    table->omitted_rows += podium.refused;
}

static struct error *compare_hotspots(struct comparison *comparison, const key_list *keys,
                                      struct table *table)
{
    add_groups(comparison, keys, false, table);
    return NULL;
}

static struct error *compare_events(struct comparison *comparison, const key_list *keys,
                                    struct table *table)
{
    add_groups(comparison, keys, true, table);
    return NULL;
}

static struct error *compare_waits(struct comparison *comparison, const key_list *keys,
                                   struct table *table)
{
    FOR_EACH (run, &comparison->runs) {
        const struct view *view = &run->view;
        if (!view->stalls)
            return comparison_refuse(
                error_new("%s has no waits; 'sonde collect threading' records them", run->name));
        if (view->weight != view->stalls + WAIT_TIME && view->weight != view->stalls + WAIT_COUNT)
            return error_usage("waits are compared by wait-time or wait-count; for %s, compare "
                               "hotspots",
                               comparison->event);
    }
    return compare_hotspots(comparison, keys, table);
}

static void add_tree(struct comparison *comparison, bool is_inverted, struct table *table)
{
    FOR_EACH (run, &comparison->runs) {
        SCOPED(warning_list) warning_list own = {0};
        carried_warn_of_stacks(run->profile, &own);
        comparison_take_warnings(comparison, run, &own);
    }
    SCOPED(difference_tree) struct difference_tree tree;
    difference_tree_open(&tree, comparison, is_inverted);
    table->is_tree = true;
    table_add_difference(table, "", cost_type(comparison->unit));
    size_t self =
        is_inverted ? 0 : table_add_difference(table, "self_", cost_type(comparison->unit));
    if (self) {
        struct column *shown = &table->columns.items[self + DIFFERENCE_DIFFERENCE];
        *shown = (struct column){shown->key, "In Itself", shown->type, IN_ALL, .dispensability = 1};
    }
    size_t depth = table_add_column(table, "depth", "Depth", COLUMN_ID, IN_DATA);
    struct key_layout layout = {0};
    key_layout_add(table, &layout, (enum key_field[]){FIELD_FUNCTION, FIELD_MODULE, FIELD_END});
    let_module_go(table, &layout);
    const uint64_t *whole = tree.calls.items[0].total.costs;
    for (uint32_t id = 1; id < tree.calls.count; id++) {
        const struct difference_call *call = &tree.calls.items[id];
        uint32_t row = table_add_row(table, call->caller ? call->caller - 1 : NO_ROW,
                                     difference_size(&call->total));
        table_set_difference(table, 0, &call->total, whole);
        if (self)
            table_set_difference(table, self, &call->self, whole);
        table_set_number(table, depth, table->rows.items[row].depth);
        set_field(table, &layout, FIELD_FUNCTION, call->name);
        set_field(table, &layout, FIELD_MODULE, call->module);
    }
    /* Changes may cancel in a caller, which must still lead to them when rows are left out. */
    struct row *rows = table->rows.items;
    for (size_t row = table->rows.count; row--;)
        if (rows[row].parent != NO_ROW)
            rows[rows[row].parent].weight = MAX(rows[rows[row].parent].weight, rows[row].weight);
}

static struct error *compare_top_down(struct comparison *comparison, const key_list *keys,
                                      struct table *table)
{
    (void)keys;
    add_tree(comparison, false, table);
    return NULL;
}

static struct error *compare_callstacks(struct comparison *comparison, const key_list *keys,
                                        struct table *table)
{
    (void)keys;
    add_tree(comparison, true, table);
    return NULL;
}

static difference_maker *maker_of(const struct report_kind *kind)
{
    static const struct {
        report_maker *plain;
        difference_maker *make;
    } makers[] = {
        {report_top_functions, compare_hotspots},
        {report_hotspots, compare_hotspots},
        {report_hw_events, compare_events},
        {report_waits, compare_waits},
        {report_top_down, compare_top_down},
        {report_callstacks, compare_callstacks},
        {report_tasks, compare_tasks},
    };
    FOR_EACH_IN_ARRAY (maker, makers)
        if (maker->plain == kind->make)
            return maker->make;
    return NULL;
}

struct error *comparison_check_kind(const struct report_kind *kind)
{
    if (maker_of(kind))
        return NULL;
    SCOPED(string_list) string_list names = {0};
    for (const struct report_kind *other = report_kinds; other->name; other++)
        if (maker_of(other))
            string_list_add(&names, other->name);
    SCOPED(heap) char *list = string_list_join(&names, ", ");
    return error_usage("the %s report reads one result; those that compare results are %s%s",
                       kind->name, list,
                       kind->lists_function ? ". For a function's lines, compare hotspots with "
                                              "--group-by source-line --filter function=NAME"
                                            : "");
}

struct error *comparison_table(struct comparison *comparison, const struct report_kind *kind,
                               const key_list *keys, struct table *table)
{
    difference_maker *make = maker_of(kind);
    return make ? make(comparison, keys, table) : comparison_check_kind(kind);
}
