/* What VTune calls each figure, and how its options name a column. */
#include "events/event_names.h"
#include "formats/vtune_out.h"
#include "symbols/demangle.h"

#include <strings.h>

/* Of an event's names, VTune's are those with a dot. */
static void add_vtune_aliases(string_list *names, size_t event)
{
    SCOPED(string_list) string_list aliases = {0};
    string_list_split(&aliases, generic_event_aliases(event), " ");
    FOR_EACH (alias, &aliases)
        if (strchr(*alias, '.'))
            string_list_add(names, *alias);
}

/*
 * A result keeps perf's name of an event. A script looks for the one that it wrote, for this report
 * or for the collection, and otherwise for VTune's.
 */
const char *vtune_event_name(const struct vtune_layout *layout, struct arena *arena,
                             const char *stored)
{
    static const char separators[] = ",:{} ";
    const char *modifiers = strchrnul(stored, ':');
    SCOPED(heap) char *base = xstrndup(stored, (size_t)(modifiers - stored));
    size_t event = generic_event_find(base);
    if (event == GENERIC_EVENT_COUNT)
        return stored;
    SCOPED(string_list) string_list names = {0};
    FOR_EACH (part, &layout->arrangement->columns)
        string_list_split(&names, *part, separators);
    if (layout->arrangement->sort_column)
        string_list_split(&names, layout->arrangement->sort_column, separators);
    string_list_split(&names, profile_property(layout->question->view->profile, "event_config"),
                      separators);
    add_vtune_aliases(&names, event);
    FOR_EACH (name, &names)
        if (generic_event_find(*name) == event)
            return strcasecmp(*name, base) ? arena_printf(arena, "%s%s", *name, modifiers) : stored;
    return stored;
}

const char *vtune_cost_title(const struct vtune_layout *layout, struct arena *arena, size_t index)
{
    static const char *const stalls[STALL_EVENT_COUNT] = {"Wait Time", "Wait Count",
                                                          "Inactive Time", "Wall Time"};
    const struct view *view = layout->question->view;
    const char *name = view_event(view, index)->name;
    if (view_is_stall_event(view, index))
        return stalls[index - view->stalls];
    if (!layout->wishes.counts_events && index == view->time)
        return "CPU Time";
    if (!layout->wishes.counts_events && text_equal(name, "cycles"))
        return "Clockticks";
    if (!layout->wishes.counts_events && text_equal(name, "instructions"))
        return "Instructions Retired";
    return arena_printf(arena, "Hardware Event Count:%s", vtune_event_name(layout, arena, name));
}

const char *vtune_samples_title(const struct vtune_layout *layout, struct arena *arena)
{
    const struct view *view = layout->question->view;
    return arena_printf(arena, "Hardware Event Sample Count:%s",
                        vtune_event_name(layout, arena, view_event(view, view->weight)->name));
}

const char *vtune_metric_title(struct arena *arena, const struct metric *metric)
{
    static const char *const titles[][2] = {{"cpi", "CPI Rate"},
                                            {"front_end_bound", "Front-End Bound"},
                                            {"bad_speculation", "Bad Speculation"},
                                            {"back_end_bound", "Back-End Bound"}};
    const char *title = metric->kind->title;
    for (size_t i = 0; i < COUNT_OF(titles); i++)
        if (text_equal(titles[i][0], metric->kind->key))
            title = titles[i][1];
    return arena_printf(arena, "%s%s%s%s", metric->pmu ? metric->pmu : "", metric->pmu ? ":" : "",
                        title, metric->kind->unit == METRIC_PERCENT ? "(%)" : "");
}

const char *vtune_function_name(struct arena *arena, const char *name)
{
    SCOPED(heap) char *bare = name_without_parameters(name);
    return text_equal(bare, name) ? name : arena_text(arena, bare);
}

/* A cost that is neither Total nor Self is Self, and answers to that too. */
static bool is_named(const struct column *column, const char *part, bool must_be_whole)
{
    bool is_bare_cost = column->form && !text_ends_with(column->title, ":Total") &&
                        !text_ends_with(column->title, ":Self");
    SCOPED(heap) char *longer = xasprintf("%s%s", column->title, is_bare_cost ? ":Self" : "");
    return must_be_whole ? !strcasecmp(column->title, part) || !strcasecmp(longer, part)
                         : strcasestr(longer, part) != NULL;
}

static struct error *no_column(const struct table *table, const char *part)
{
    SCOPED(string_list) string_list titles = {0};
    FOR_EACH (column, &table->columns)
        string_list_add(&titles, column->title);
    SCOPED(heap) char *all = string_list_join(&titles, ", ");
    return error_usage("no column has '%s' in its name; this report has: %s", part, all);
}

static struct error *find_sort_column(const struct table *table, const char *part, const char **key)
{
    for (int must_be_whole = true; must_be_whole >= 0; must_be_whole--) {
        FOR_EACH (column, &table->columns) {
            *key = column->key;
            if (is_named(column, part, must_be_whole))
                return NULL;
        }
    }
    return no_column(table, part);
}

static struct error *pick_columns(struct vtune_table *out, const string_list *parts)
{
    struct table *table = &out->table;
    for (size_t index = out->key_count; parts->count && index < table->columns.count; index++)
        table->columns.items[index].formats = 0;
    FOR_EACH (given, parts) {
        const char *part = text_trim(arena_text(&table->arena, *given));
        bool is_found = false;
        FOR_EACH (column, &table->columns) {
            if (text_equal(part, "?") || is_named(column, part, false)) {
                column->formats = IN_ALL;
                is_found = true;
            }
        }
        if (!is_found)
            return no_column(table, part);
    }
    return NULL;
}

static void keep_share(struct table *table, uint64_t percent)
{
    uint64_t total = 0, sum = 0;
    FOR_EACH (row, &table->rows)
        total += row->weight;
    size_t kept = 0;
    while (kept < table->order.count && percent_of(sum, total) < (double)percent)
        sum += table->rows.items[table->order.items[kept++]].weight;
    table->order.count = kept;
}

struct error *vtune_table_arrange(const struct vtune_layout *layout, struct vtune_table *out)
{
    const struct arrangement *asked = layout->arrangement;
    struct table *table = &out->table;
    struct arrangement order = {.is_ascending = asked->is_ascending};
    if (asked->sort_column)
        TRY(find_sort_column(table, asked->sort_column, &order.sort_column));
    TRY(table_arrange(table, &order));
    if (layout->wishes.cumulative_percent)
        keep_share(table, layout->wishes.cumulative_percent);
    if (asked->limit)
        table->order.count = MIN(table->order.count, asked->limit);
    return pick_columns(out, &asked->columns);
}
