#include "cli/metric_text.h"

#include "profile/lacks.h"
#include "query/hw_intake.h"

enum { FIGURE_WIDTH = 8, COUNT_WIDTH = 17, SAMPLES_WIDTH = 9, ADVICE_WIDTH = 100 };

#define UNCERTAIN_LEGEND "? rests on too few samples: collect for longer to trust it"

/* Broken between words, with the later lines indented. */
static void print_advice(const struct console *console, const char *subject,
                         const struct metric_kind *kind)
{
    size_t width = console->width ? MIN(console->width, ADVICE_WIDTH) : ADVICE_WIDTH;
    SCOPED(heap)
    char *text = xasprintf("%s: over %g%s. %s", subject, kind->threshold,
                           kind->unit == METRIC_PERCENT ? "%" : "", kind->advice);
    for (const char *at = text; *at; at += strspn(at, " ")) {
        size_t length = strlen(at);
        while (length + 2 > width && memrchr(at, ' ', length))
            length = (size_t)((const char *)memrchr(at, ' ', length) - at);
        console_line(console, TONE_PLAIN, "%s %.*s", at == text ? "!" : " ", (int)length, at);
        at += length;
    }
}

void metric_print_legend(const struct console *console, const struct table *table,
                         const size_t *widths)
{
    bool has_uncertain = false, has_printed = false;
    for (size_t index = 0; index < table->columns.count; index++) {
        const struct column *column = &table->columns.items[index];
        if (column->type != COLUMN_METRIC || !widths[index])
            continue;
        bool has_flagged = false;
        FOR_EACH (row, &table->order) {
            has_uncertain |= table_cell(table, *row, index)->is_uncertain;
            has_flagged |= table_cell(table, *row, index)->is_flagged;
        }
        const struct metric *metric = &table->metrics.metrics.items[column->source];
        if (has_flagged && !has_printed)
            putc('\n', console->file);
        if (has_flagged)
            print_advice(console, metric->title, metric->kind);
        has_printed |= has_flagged;
    }
    if (has_uncertain)
        console_line(console, TONE_FAINT, UNCERTAIN_LEGEND);
}

static void print_event(const struct console *console, const struct event_reading *event,
                        int name_width, bool has_samples)
{
    struct figure count =
        event->unit == UNIT_NANOSECONDS ? figure_seconds(event->count) : figure_count(event->count);
    console_print(console, TONE_PLAIN, "%-*s%*s%*s", name_width, event->name, COUNT_WIDTH + 2,
                  event->is_absent ? "-" : count.text, SAMPLES_WIDTH + 2,
                  event->is_sampled && has_samples ? figure_count(event->samples).text : "-");
    if (event->is_absent)
        console_print(console, TONE_FAINT, "  not counted");
    else if (event->running_share < 1 && !event->is_total)
        console_print(console, TONE_FAINT, "  scaled: ran %.1f%% of the time",
                      (double)(int)(1000 * event->running_share) / 10);
    if (event->is_precise && event->is_sampled)
        console_print(console, TONE_FAINT, "  precise");
    putc('\n', console->file);
}

void metric_print_events(const struct console *console, const struct view *view,
                         const struct event_readings *events)
{
    if (view_has_only_a_clock(view))
        return;
    const char *title = selection_is_narrowed(view->selection) ? "Event (whole run)" : "Event";
    size_t width = strlen(title);
    bool has_samples = !profile_lacks(view->profile, LACKS_SAMPLE_COUNTS);
    FOR_EACH (event, &events->list)
        width = MAX(width, text_width(event->name));
    console_line(console, TONE_STRONG, "%-*s%*s%*s", (int)width, title, COUNT_WIDTH + 2, "Count",
                 SAMPLES_WIDTH + 2, "Samples");
    FOR_EACH (event, &events->list)
        if (event->is_total)
            print_event(console, event, (int)width, has_samples);
    FOR_EACH (event, &events->list)
        if (!event->is_total)
            print_event(console, event, (int)width, has_samples);
    putc('\n', console->file);
}

/* Column 0 is the whole CPU's, and each kind of core has one after it. */
static const struct metric *metric_at(const struct metric_set *set, const struct metric_kind *kind,
                                      size_t column)
{
    FOR_EACH (metric, &set->metrics)
        if (metric->kind == kind &&
            metric->pmu == (column ? set->events.pmus.items[column - 1] : NULL))
            return metric;
    return NULL;
}

static const char *column_title(const struct metric_set *set, size_t column)
{
    return column                       ? set->events.pmus.items[column - 1]
           : set->events.pmus.count > 1 ? "All"
                                        : "Value";
}

static int column_width(const struct metric_set *set, size_t column)
{
    bool is_used = false;
    FOR_EACH (metric, &set->metrics)
        is_used |= metric == metric_at(set, metric->kind, column);
    size_t heading = text_width(column_title(set, column)) + 1;
    return is_used ? 2 + (int)MAX(heading, FIGURE_WIDTH) : 0;
}

static void print_metric_line(const struct console *console, const struct metric_set *set,
                              const struct metric_kind *kind, int title_width)
{
    SCOPED(buffer) struct buffer line = {0};
    buffer_printf(&line, "%-*s", title_width, kind ? kind->title : "Metric");
    bool is_flagged = false;
    for (size_t column = 0; column <= set->events.pmus.count; column++) {
        const struct metric *metric = kind ? metric_at(set, kind, column) : NULL;
        struct metric_value value = metric ? metric_of_view(set, metric) : (struct metric_value){0};
        SCOPED(heap)
        char *text = kind ? metric_spell(kind, value) : xasprintf("%s ", column_title(set, column));
        if (column_width(set, column))
            buffer_printf(&line, "%*s", column_width(set, column), text);
        is_flagged |= value.is_flagged;
    }
    console_line(console,
                 !kind        ? TONE_STRONG
                 : is_flagged ? TONE_HOT
                              : TONE_PLAIN,
                 "%s", text_trim(buffer_text(&line)));
}

static void print_metrics(const struct console *console, const struct metric_set *set)
{
    size_t width = 0;
    FOR_EACH (metric, &set->metrics)
        width = MAX(width, strlen(metric->kind->title));
    print_metric_line(console, set, NULL, (int)width);
    FOR_EACH (metric, &set->metrics)
        if (metric == set->metrics.items || metric[-1].kind != metric->kind)
            print_metric_line(console, set, metric->kind, (int)width);
    const struct metric_kind *advised = NULL;
    bool has_uncertain = false;
    FOR_EACH (metric, &set->metrics) {
        struct metric_value value = metric_of_view(set, metric);
        has_uncertain |= value.is_uncertain;
        if (value.is_flagged && metric->kind != advised) {
            print_advice(console, metric->title, metric->kind);
            advised = metric->kind;
        }
    }
    if (has_uncertain)
        console_line(console, TONE_FAINT, UNCERTAIN_LEGEND);
    putc('\n', console->file);
}

void metric_print_summary(const struct console *console, const struct view *view)
{
    SCOPED(metric_set) struct metric_set set = metric_set_of(view);
    if (set.metrics.count)
        print_metrics(console, &set);
}
