#include "query/focus.h"

#include "profile/lacks.h"
#include "query/choice.h"
#include "query/groups.h"
#include "query/keys.h"
#include "symbols/demangle.h"

enum { AHEAD = 16 };

struct error *focus_error(const struct question *question, uint32_t module, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    SCOPED(heap) char *what = xvasprintf(format, arguments);
    va_end(arguments);
    SCOPED(warning_list) warning_list explanation = {0};
    warning_add(&explanation, "%s", what);
    warning_explain_module(&explanation, question->view->profile, module,
                           question->result_directory);
    SCOPED(heap) char *text = string_list_join(&explanation.items[0].lines, ". ");
    return error_new("%s", text);
}

/* Of the groups that `qualifies` accepts. NULL if there is none. */
static const struct tally *heaviest(const struct view *view, enum group_key key,
                                    bool (*qualifies)(const struct view *view,
                                                      const struct tally *tally))
{
    SCOPED(grouping) struct grouping grouping = grouping_of(view, &key, 1);
    const struct tally *best = NULL;
    uint64_t best_weight = 0;
    for (size_t group = 0; group < grouping.groups.count; group++) {
        const struct tally *tally = grouping.groups.items[group].tally;
        uint64_t weight = costs_row(&grouping.costs, group)[view->weight];
        if (weight > best_weight && (!qualifies || qualifies(view, tally))) {
            best = tally;
            best_weight = weight;
        }
    }
    return best;
}

/* In the C library they are seldom what was wanted, and would hide that the program has none. */
static bool has_lines(const struct view *view, const struct tally *tally)
{
    return view->profile->frames.items[tally->frame].file &&
           !view->is_system[view->profile->locations.items[tally->location].module];
}

static bool may_hide_functions(const struct view *view, const struct tally *tally)
{
    uint32_t module = view->profile->locations.items[tally->location].module;
    return module && !view->is_system[module] && !profile_is_made(view->profile) &&
           view->profile->modules.items[module].symbols < SYMBOLS_DEBUG_INFO;
}

static bool is_mostly_in(const struct view *view, uint32_t module)
{
    double percent = 0;
    FOR_EACH (tally, &view->tallies)
        if (view->profile->locations.items[tally->location].module == module)
            percent += view_percent(view, view_cost(view, tally));
    return percent > 50;
}

/* "sort" or "List::sort" for "app::List<int>::sort(bool)". */
static bool is_loosely_called(const struct profile_function *function, const char *name)
{
    SCOPED(heap) char *bare = name_without_parameters(function->name);
    size_t length = 0;
    int depth = 0;
    for (const char *at = bare; *at; at++) {
        bool opens = *at == '<' && at > bare;
        depth += opens;
        if (!depth && *at != '>')
            bare[length++] = *at;
        depth -= depth && *at == '>';
    }
    bare[length] = 0;
    size_t start = length - MIN(length, strlen(name));
    return text_ends_with(bare, name) && (!start || bare[start - 1] == ':');
}

static bool choose(struct focus *focus,
                   bool (*matches)(const struct profile_function *function, const char *name))
{
    const struct profile *profile = focus->view->profile;
    bool is_known = false;
    for (size_t function = 1; function < profile->functions.count; function++)
        is_known |= focus->is_chosen[function] =
            matches(&profile->functions.items[function], focus->name);
    return is_known;
}

static struct error *unknown_function(const struct question *question)
{
    const struct profile *profile = question->view->profile;
    SCOPED(string_list) string_list names = {0};
    for (size_t function = 1; function < profile->functions.count; function++)
        string_list_take(&names, name_without_parameters(profile->functions.items[function].name));
    const char *nearest = choice_nearest(question->function, &names);
    const struct tally *unnamed = heaviest(question->view, KEY_MODULE, may_hide_functions);
    uint32_t module = unnamed ? profile->locations.items[unnamed->location].module : 0;
    const struct profile_module *row = &profile->modules.items[module];
    if (module && (!nearest || is_mostly_in(question->view, module)))
        return focus_error(question, module, "no sampled function is called %s, but %s has no %s",
                           question->function, row->name,
                           row->symbols == SYMBOLS_NONE
                               ? "symbols"
                               : "debug information, so inlined functions are unknown");
    if (nearest)
        return error_new("no sampled function is called %s; did you mean %s?", question->function,
                         nearest);
    return error_new("no sampled function is called %s; 'sonde report gprof-cc' lists them all",
                     question->function);
}

static void note_passage(void *context, const struct passage *passage)
{
    (void)passage;
    *(bool *)context = true;
}

static uint32_t *find_nearest(const struct focus *focus)
{
    const struct profile *profile = focus->view->profile;
    SCOPED(heap) bool *holds = xcalloc(profile->frames.count + 1, sizeof *holds);
    for (size_t id = 1; id < profile->frames.count; id++)
        holds[id] = focus->is_chosen[profile->frames.items[id].function] ||
                    holds[profile->frames.items[id].caller];
    uint32_t *nearest = xcalloc(profile->stacks.count + 1, sizeof *nearest);
    for (uint32_t id = 1; id < profile->stacks.count; id++) {
        const struct profile_stack *stack = &profile->stacks.items[id];
        nearest[id] =
            holds[profile->locations.items[stack->location].frame] ? id : nearest[stack->caller];
    }
    return nearest;
}

static void visit_passages(const struct focus *focus, size_t id,
                           void (*visit)(void *context, const struct passage *passage),
                           void *context)
{
    const struct view *view = focus->view;
    const struct profile *profile = view->profile;
    const struct tally *tally = &view->tallies.items[id];
    /* For a stall, the leaf is the code that is charged. */
    bool has_leaf = false;
    uint32_t stack = view_shows(view, view_cost(view, tally)) ? focus->nearest[tally->stack] : 0;
    for (; stack; stack = focus->nearest[profile->stacks.items[stack].caller]) {
        uint32_t location = profile->stacks.items[stack].location;
        bool is_leaf = !has_leaf && location == tally->location;
        struct passage passage = {id, location, is_leaf ? tally->frame : view_frame(view, stack),
                                  .is_leaf = is_leaf};
        has_leaf |= is_leaf;
        for (uint32_t frame = passage.frame; frame; frame = profile->frames.items[frame].caller)
            if (focus->is_chosen[profile->frames.items[frame].function])
                passage.own_frame = frame;
        if (passage.own_frame)
            visit(context, &passage);
    }
}

struct error *focus_open(struct focus *focus, const struct question *question)
{
    const struct view *view = question->view;
    const struct profile *profile = view->profile;
    *focus = (struct focus){view, question->function,
                            xcalloc(profile->functions.count + 1, sizeof(bool)),
                            .self = view_new_costs(view), .total = view_new_costs(view)};
    if (question->resolved) {
        focus->name = question->resolved->name;
        memcpy(focus->is_chosen, question->resolved->is_chosen,
               profile->functions.count * sizeof *focus->is_chosen);
        focus->nearest = find_nearest(focus);
        return NULL;
    }
    const struct tally *hottest = focus->name ? NULL : heaviest(view, KEY_FUNCTION, has_lines);
    if (!hottest && !focus->name)
        hottest = heaviest(view, KEY_FUNCTION, NULL);
    if (hottest)
        focus->name = key_facts_of(profile, hottest).function->name;
    if (!focus->name)
        return error_new("there are no samples, so there is no function to list");
    if (!choose(focus, function_is_called) && !choose(focus, is_loosely_called))
        return unknown_function(question);
    focus->nearest = find_nearest(focus);
    bool is_reached = false;
    for (size_t id = 0; id < view->tallies.count && !is_reached; id++)
        visit_passages(focus, id, note_passage, &is_reached);
    return is_reached ? NULL
                      : error_new("%s has no samples with these filters and modes; leave some out",
                                  focus->name);
}

void focus_each_passage(const struct focus *focus,
                        void (*visit)(void *context, const struct passage *passage), void *context)
{
    const struct view *view = focus->view;
    for (size_t id = 0; id < view->tallies.count; id++) {
        __builtin_prefetch(
            &focus->nearest[view->tallies.items[MIN(id + AHEAD, view->tallies.count - 1)].stack]);
        visit_passages(focus, id, visit, context);
    }
}

void focus_charge(struct focus *focus, size_t row, const struct passage *passage, bool is_self)
{
    const uint64_t *cost = view_cost(focus->view, &focus->view->tallies.items[passage->tally]);
    if (row >= focus->last_tallies.count)
        vector_resize(&focus->last_tallies, row + 1);
    if (is_self)
        costs_add(&focus->self, row, cost);
    if (focus->last_tallies.items[row] != passage->tally + 1)
        costs_add(&focus->total, row, cost);
    focus->last_tallies.items[row] = passage->tally + 1;
}

void focus_cleanup(struct focus *focus)
{
    free(focus->is_chosen);
    free(focus->nearest);
    costs_cleanup(&focus->self);
    costs_cleanup(&focus->total);
    vector_free(&focus->last_tallies);
}
