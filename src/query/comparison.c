#include "query/comparison.h"

#include "query/comparable.h"
#include "query/matching.h"
#include "query/noise.h"
#include "query/summary.h"

#include <math.h>

void comparison_add(struct comparison *comparison, enum side side, const struct profile *profile,
                    const char *name)
{
    size_t at = side == BASELINE ? comparison->run_counts[BASELINE] : comparison->runs.count;
    vector_splice(&comparison->runs, at, 0, 1);
    comparison->runs.items[at] = (struct compared_run){.profile = profile, name, side};
    comparison->run_counts[side]++;
}

static void close_views(struct comparison *comparison)
{
    FOR_EACH (run, &comparison->runs) {
        view_cleanup(&run->view);
        run->view = (struct view){0};
    }
}

/* An event that some run lacks is a fault of the results; one that all lack, of the question. */
static struct error *open_views(struct comparison *comparison, enum view_detail detail)
{
    SCOPED(error) struct error *first = NULL;
    const char *failed = NULL;
    bool has_opened = false;
    FOR_EACH (run, &comparison->runs) {
        SCOPED(error)
        struct error *error = view_open(&run->view, run->profile, &comparison->selection, detail);
        has_opened |= !error;
        if (error && !first) {
            first = TAKE(error);
            failed = run->name;
        }
    }
    if (!first)
        return NULL;
    first->is_usage &= !has_opened;
    struct error *error = error_wrap(TAKE(first), "%s", failed);
    return has_opened ? comparison_refuse(error) : error;
}

/* Weights that were merged without their counts are still multiples of the period. */
static uint64_t common_divisor(const struct view *view)
{
    uint64_t divisor = 0;
    FOR_EACH (sample, &view->profile->samples) {
        uint64_t rest = view_sample_is_of(view, sample, view->weight) ? sample->value : 0;
        while (rest) {
            uint64_t smaller = divisor % rest;
            divisor = rest;
            rest = smaller;
        }
    }
    return divisor;
}

static void measure_run(struct compared_run *run, enum event_unit unit)
{
    /* Few weights may be rounder by chance. */
    const double longest_interval_ns = 1e7;
    const struct view *view = &run->view;
    double least_step = unit == UNIT_NANOSECONDS ? MEASURED_STEP_NS : 1;
    SCOPED(summary) struct summary summary = summary_of(view);
    run->scale = 1;
    if (view_is_stall_event(view, view->weight)) {
        bool has_cpu_time = view->weight == view->stalls + WALL_TIME && view->time;
        run->step =
            fmax(least_step, has_cpu_time ? (double)view_event(view, view->time)->period : 0);
        return;
    }
    if (summary.run_samples)
        run->scale += (double)summary.lost_samples / (double)summary.run_samples;
    run->lacks_samples = summary.lacks_samples;
    if (!run->lacks_samples)
        run->step =
            fmax(event_step(&summary.events.list.items[view->weight - COST_FIRST_EVENT]), 1);
    else if (unit == UNIT_NANOSECONDS)
        run->step = fmax(least_step, fmin((double)common_divisor(view), longest_interval_ns));
    else
        run->step = least_step;
}

static void take_warnings(struct comparison *comparison, const struct compared_run *run)
{
    SCOPED(warning_list) warning_list own = {0};
    warnings_of(&run->view, run->name, &own);
    if (run->scale > 1)
        warning_add(&own, "its costs are raised by %.1f%%, to make up for lost samples",
                    100 * (run->scale - 1));
    comparison_take_warnings(comparison, run, &own);
}

void comparison_take_warnings(struct comparison *comparison, const struct compared_run *run,
                              warning_list *warnings)
{
    FOR_EACH (warning, warnings) {
        /* Once is enough beside a report, for what differs only by a share in brackets. */
        const char *first = warning->lines.items[0];
        uint64_t gist = hash_bytes((struct bytes){(const uint8_t *)first, strcspn(first, "(")});
        warning->is_minor |= map_get(&comparison->warned, gist) != 0;
        if (!warning->is_minor)
            map_put(&comparison->warned, gist, 1);
        SCOPED(heap) char *line = xasprintf("%s: %s", run->name, first);
        text_replace(&warning->lines.items[0], line);
        vector_push(&comparison->warnings, *warning);
    }
    warnings->count = 0;
}

/* Names are matched before any filter, which then means the same in each run. */
static struct error *match_runs(struct comparison *comparison, const struct selection *asked,
                                enum view_detail detail)
{
    comparison->matching = matching_new(comparison);
    const char *uneven = matching_uneven_module(comparison->matching);
    if (uneven && !comparison->selection.hides_inlines) {
        warning_add(&comparison->warnings,
                    "%s has debug information in only some results, so inlined functions are "
                    "counted in their callers",
                    uneven);
        comparison->selection.hides_inlines = true;
    }
    if (asked->filters.count || comparison->selection.hides_inlines != asked->hides_inlines) {
        close_views(comparison);
        FOR_EACH (filter, &asked->filters)
            matching_add_filter(comparison, filter);
        TRY(open_views(comparison, detail));
    }
    bool has_tallies = false;
    FOR_EACH (run, &comparison->runs)
        has_tallies |= run->view.tallies.count > 0;
    if (!has_tallies)
        return comparison_refuse(error_new("no sample of any result passes the filters; 'sonde "
                                           "report hotspots --group-by KEY' lists a key's values"));
    matching_warn(comparison->matching, &comparison->warnings);
    matching_survey_files(comparison);
    return NULL;
}

struct error *comparison_open(struct comparison *comparison, const struct selection *selection,
                              enum view_detail detail)
{
    if (!comparison->run_counts[BASELINE] || !comparison->run_counts[CANDIDATE])
        return error_usage("a comparison needs a baseline and a candidate");
    comparison->selection = *selection;
    memset(&comparison->selection.filters, 0, sizeof comparison->selection.filters);
    TRY(open_views(comparison, detail));
    TRY(comparison_check_runs(comparison));
    TRY(match_runs(comparison, selection, detail));
    const struct view *first = &comparison->runs.items[0].view;
    const struct profile_event *event = view_event(first, first->weight);
    comparison->event = event->name;
    comparison->unit = event->unit;
    comparison->is_cpu_time = first->weight == first->time;
    FOR_EACH (run, &comparison->runs) {
        measure_run(run, comparison->unit);
        take_warnings(comparison, run);
    }
    return NULL;
}

void comparison_cleanup(struct comparison *comparison)
{
    matching_free(comparison->matching);
    close_views(comparison);
    vector_free(&comparison->runs);
    vector_free(&comparison->selection.filters);
    warning_list_cleanup(&comparison->warnings);
    map_cleanup(&comparison->warned);
}
