#include "cli/compare_text.h"

#include "symbols/demangle.h"

#include <math.h>

enum { LISTED_RESULTS = 3, LISTED_FUNCTIONS = 10, NAMED_IN_ONE_LINE = 3, NAME_WIDTH = 80 };

static struct figure figure_cost(const struct comparison *comparison, double cost)
{
    uint64_t size = (uint64_t)fmin(round(fabs(cost)), 0x1p63);
    return comparison->unit == UNIT_NANOSECONDS ? figure_seconds(size) : figure_count(size);
}

/* Such as "+0.200s (+20.0%)". */
static char *spell_difference(const struct comparison *comparison,
                              const struct difference *difference)
{
    double amount = difference_amount(difference), percent = difference_percent(difference);
    SCOPED(heap) char *change = isfinite(percent) ? xasprintf("%+.1f%%", percent) : xstrdup("new");
    return xasprintf("%c%s (%s)", amount < 0 ? '-' : '+', figure_cost(comparison, amount).text,
                     change);
}

static void print_side(const struct console *console, const struct comparison *comparison,
                       const struct verdict *verdict, enum side side)
{
    console_print(console, TONE_PLAIN, "%-12s%s  ", side == BASELINE ? "Baseline" : "Candidate",
                  figure_cost(comparison, (double)verdict->total.costs[side]).text);
    size_t count = 0;
    double least = INFINITY, most = 0;
    FOR_EACH (run, &comparison->runs) {
        if (run->side != side)
            continue;
        if (count++ < LISTED_RESULTS)
            console_print(console, TONE_STRONG, "%s%s", count > 1 ? ", " : "", run->name);
        least = fmin(least, compared_run_cost(run));
        most = fmax(most, compared_run_cost(run));
    }
    if (count > 1)
        console_print(console, TONE_FAINT, "%s (mean of %zu runs, %s %s to %s)",
                      count > LISTED_RESULTS ? ", ..." : "", count,
                      verdict->counts_unsampled ? "sampled" : "from",
                      figure_cost(comparison, least).text, figure_cost(comparison, most).text);
    putc('\n', console->file);
}

void comparison_print_heading(const struct console *console, const struct comparison *comparison,
                              const struct verdict *verdict)
{
    print_side(console, comparison, verdict, BASELINE);
    print_side(console, comparison, verdict, CANDIDATE);
    bool has_repeats = comparison->runs.count > SIDE_COUNT;
    SCOPED(heap) char *difference = spell_difference(comparison, &verdict->total);
    /* A total has so little sampling noise that any two runs differ by more. */
    console_line(console, TONE_PLAIN, "%-12s%s of %s%s", "Difference", difference,
                 comparison->is_cpu_time ? "CPU time" : comparison->event,
                 !has_repeats                    ? ""
                 : verdict->total.is_significant ? ", beyond run-to-run noise"
                                                 : ", within run-to-run noise");
    if (verdict->counts_unsampled)
        console_line(console, TONE_FAINT,
                     "These totals include CPU time without samples, which no row below has");
    if (!has_repeats)
        console_line(console, TONE_FAINT,
                     "Noise is that of sampling alone; for that between runs, repeat --baseline");
    putc('\n', console->file);
}

static void print_changes(const struct console *console, const struct comparison *comparison,
                          const function_changes *changes)
{
    for (size_t at = 0; at < MIN(changes->count, LISTED_FUNCTIONS); at++) {
        const struct function_change *change = &changes->items[at];
        SCOPED(heap) char *difference = spell_difference(comparison, &change->self);
        console_line(console, TONE_PLAIN, "  %s  %s%s%s", difference, change->name,
                     change->module ? " in " : "", change->module ? change->module : "");
    }
    if (changes->count > LISTED_FUNCTIONS)
        console_line(console, TONE_FAINT, "  ... and %zu more", changes->count - LISTED_FUNCTIONS);
}

void verdict_print(const struct console *console, const struct comparison *comparison,
                   const struct verdict *verdict)
{
    if (!isfinite(verdict->threshold_percent))
        return;
    putc('\n', console->file);
    if (!verdict->is_regression) {
        console_line(console, TONE_STRONG, "No significant regression of over %g%%",
                     verdict->threshold_percent);
        return;
    }
    console_line(console, TONE_HOT, "Regression of over %g%%:", verdict->threshold_percent);
    SCOPED(heap) char *total = spell_difference(comparison, &verdict->total);
    if (verdict->total_regressed)
        console_line(console, TONE_PLAIN, "  %s  in total", total);
    print_changes(console, comparison, &verdict->regressed);
    if (verdict->contributors.count)
        console_line(console, TONE_PLAIN, "Also grown, but within noise or the threshold:");
    print_changes(console, comparison, &verdict->contributors);
}

void verdict_complain(const struct comparison *comparison, const struct verdict *verdict)
{
    SCOPED(heap) char *total = spell_difference(comparison, &verdict->total);
    if (verdict->is_inconclusive)
        complain("inconclusive: the total changed by %s, but noise alone can make %s; give more "
                 "or longer runs",
                 total, figure_cost(comparison, verdict->total.noise).text);
    if (!verdict->is_regression)
        return;
    SCOPED(buffer) struct buffer named = {0};
    const function_changes *changes =
        verdict->regressed.count ? &verdict->regressed : &verdict->contributors;
    for (size_t at = 0; at < MIN(changes->count, NAMED_IN_ONE_LINE); at++) {
        SCOPED(heap)
        char *name = name_shorten(changes->items[at].name, NAME_WIDTH),
             *difference = spell_difference(comparison, &changes->items[at].self);
        buffer_printf(&named, "%s %s, ", name, difference);
    }
    complain("regression of over %g%%: %s%stotal %s", verdict->threshold_percent,
             buffer_text(&named), changes->count > NAMED_IN_ONE_LINE ? "..., " : "", total);
}
