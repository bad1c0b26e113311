/* The summary as VTune has it: a hierarchy of named figures, with a few tables among them. */
#include "cli/vtune_text.h"
#include "formats/table_data.h"
#include "profile/lacks.h"
#include "query/hw_intake.h"
#include "query/summary.h"

#include <math.h>

struct page {
    FILE *out;
    const struct vtune_layout *layout;
    const struct view *view;
    struct arena arena;
};

/* `value` is NULL for a heading, and empty for what is unknown. */
static void print_entry(struct page *page, int level, const char *name, const char *value)
{
    char delimiter = page->layout->delimiter;
    if (value && !*value)
        return;
    if (!delimiter) {
        SCOPED(heap) char *shown = text_printable(value ? value : "");
        fprintf(page->out, "%*s%s%s%s\n", 4 * level, "", name, value ? ": " : "", shown);
        return;
    }
    fprintf(page->out, "%d%c", level, delimiter);
    csv_write_text(page->out, name, delimiter);
    putc(delimiter, page->out);
    csv_write_text(page->out, value ? value : "", delimiter);
    putc('\n', page->out);
}

static void print_number(struct page *page, int level, const char *name, enum column_type type,
                         uint64_t number)
{
    struct cell cell = {true, .number = number};
    print_entry(page, level, name, vtune_figure(type, &cell, page->layout->delimiter).text);
}

static enum column_type type_of(const struct view *view, size_t index)
{
    return view_event(view, index)->unit == UNIT_NANOSECONDS ? COLUMN_NANOSECONDS : COLUMN_COUNT;
}

/* In CSV, every line of a table starts with its level too. */
static void start_table(struct page *page, struct table *table, const char *heading)
{
    if (page->layout->delimiter)
        table_add_column(table, "1", "1", COLUMN_TEXT, IN_ALL);
    else
        putc('\n', page->out);
    print_entry(page, 0, heading, NULL);
}

static size_t add_column(struct table *table, const char *title, enum column_type type)
{
    return table_add_column(table, title, title, type, IN_ALL);
}

static void add_row(struct table *table)
{
    vector_push(&table->order, table_add_row(table, NO_ROW, 0));
    table_set_text(table, 0, "1");
}

static void print_figures(struct page *page, const struct summary *summary)
{
    const struct view *view = page->view;
    if (!summary->lacks_elapsed)
        print_number(page, 0, "Elapsed Time", COLUMN_NANOSECONDS, summary->elapsed_ns);
    for (size_t index = COST_FIRST_EVENT; index < view->costs.width; index++) {
        const char *title = vtune_cost_title(page->layout, &page->arena, index);
        if (!strchr(title, ':') && view_has_samples_of(view, index))
            print_number(page, 1, title, type_of(view, index), view->total[index]);
    }
    SCOPED(metric_set) struct metric_set set = metric_set_of(view);
    FOR_EACH (metric, &set.metrics) {
        struct metric_value value = metric_of_view(&set, metric);
        struct cell cell = {value.is_known && !value.is_uncertain, .real = value.value};
        print_entry(page, 1, vtune_metric_title(&page->arena, metric),
                    vtune_figure(COLUMN_METRIC, &cell, true).text);
    }
    if (!summary->lacks_threads)
        print_number(page, 1, "Total Thread Count", COLUMN_ID, summary->thread_count);
    if (!summary->lacks_elapsed)
        print_number(page, 1, "Paused Time", COLUMN_NANOSECONDS, summary->paused_ns);
}

static void print_hotspots(struct page *page, const struct table *functions)
{
    const struct view *view = page->view;
    const struct profile *profile = view->profile;
    SCOPED(vtune_table) struct vtune_table top = {0};
    struct table *table = &top.table;
    start_table(page, table, "Top Hotspots");
    const char *cost = vtune_cost_title(page->layout, &page->arena, view->weight);
    size_t first = add_column(table, "Function", COLUMN_TEXT);
    add_column(table, "Module", COLUMN_TEXT);
    add_column(table, cost, type_of(view, view->weight));
    add_column(table, arena_printf(&page->arena, "%% of %s(%%)", cost), COLUMN_PERCENT);
    uint64_t total = view->total[view->weight], rest = total;
    for (size_t at = 0; at < functions->order.count + (rest > 0); at++) {
        const struct row *row =
            at < functions->order.count ? &functions->rows.items[functions->order.items[at]] : NULL;
        const struct profile_function *function =
            &profile->functions.items[row ? row->function : 0];
        uint64_t weight = row ? row->weight : rest;
        rest -= weight;
        add_row(table);
        table_set_text(table, first,
                       row ? vtune_function_name(&page->arena, function->name) : "[Others]");
        table_set_text(table, first + 1,
                       function->module ? profile->modules.items[function->module].name : "N/A");
        table_set_number(table, first + 2, weight);
        *table_cell(table, (uint32_t)at, first + 3) =
            (struct cell){true, .real = percent_of(weight, total)};
    }
    vtune_table_print(page->out, page->layout, &top);
}

static void print_events(struct page *page, const struct summary *summary)
{
    SCOPED(vtune_table) struct vtune_table events = {0};
    struct table *table = &events.table;
    start_table(page, table, "Hardware Events");
    size_t first = add_column(table, "Hardware Event Type", COLUMN_TEXT);
    add_column(table, "Hardware Event Count", COLUMN_COUNT);
    add_column(table, "Hardware Event Sample Count", COLUMN_COUNT);
    add_column(table, "Events Per Sample", COLUMN_ID);
    FOR_EACH (event, &summary->events.list) {
        if (event->is_absent)
            continue;
        add_row(table);
        table_set_text(table, first, vtune_event_name(page->layout, &page->arena, event->name));
        table_set_number(table, first + 1, event->count);
        if (!summary->lacks_samples) {
            table_set_number(table, first + 2, event->samples);
            table_set_number(table, first + 3, (uint64_t)llround(event_step(event)));
        }
    }
    vtune_table_print(page->out, page->layout, &events);
}

static void print_platform(struct page *page)
{
    const struct profile *profile = page->view->profile;
    SCOPED(heap) char *end = spell_run_end(&profile->run);
    fputs(page->layout->delimiter ? "" : "\n", page->out);
    print_entry(page, 0, "Collection and Platform Info", NULL);
    print_entry(page, 1, "Application Command Line", profile_property(profile, "command"));
    print_entry(page, 1, "Result Directory", page->layout->question->result_directory);
    if (!profile_is_made(profile))
        print_entry(page, 1, "Collection End", end);
    if (profile->run.start_ns)
        print_number(page, 1, "Data Kept From", COLUMN_NANOSECONDS, profile->run.start_ns);
    if (selection_is_narrowed(page->view->selection))
        print_entry(page, 1, "Filtered", "all but Elapsed Time, Paused Time, threads and events");
    print_entry(page, 1, "Operating System", profile_property(profile, "kernel"));
    print_entry(page, 1, "Computer Name", profile_property(profile, "hostname"));
    if (*profile_property(profile, "cpu_count"))
        print_entry(page, 1, "CPU", NULL);
    print_entry(page, 2, "Name", profile_property(profile, "cpu_model"));
    print_entry(page, 2, "Logical CPU Count", profile_property(profile, "cpu_count"));
}

void vtune_summary_print(FILE *out, const struct vtune_layout *layout,
                         const struct table *functions)
{
    struct page page = {out, layout, .view = layout->question->view};
    SCOPED(summary) struct summary summary = summary_of(page.view);
    if (layout->delimiter)
        fprintf(out, "Hierarchy Level%cMetric Name%cMetric Value\n", layout->delimiter,
                layout->delimiter);
    print_figures(&page, &summary);
    print_hotspots(&page, functions);
    if (summary.events.list.count > 1 || !page.view->time)
        print_events(&page, &summary);
    print_platform(&page);
    arena_cleanup(&page.arena);
}
