#include "query/metrics.h"

#include "query/carried.h"
#include "query/hw_counts.h"
#include "query/hw_intake.h"
#include "query/metric_program.h"

#include <math.h>

/* A figure is uncertain if its standard error is more than this part of it. */
#define TOLERATED_ERROR 0.2
/* With fewer, that error is itself a guess. */
enum { FEWEST_SAMPLES = 10 };

/* One kind of core's share in a metric. */
struct metric_part {
    metric_program from_samples, from_counts;
    const struct event_reading *cycles; /* its weight among several parts */
};

/* The property `cpu_cores` is a list of PMU=CORE. With one kind of core, events name no PMU. */
static const char *core_of(struct metric_set *set, const char *pmu)
{
    SCOPED(string_list) string_list pairs = {0};
    string_list_split(&pairs, profile_property(set->view->profile, "cpu_cores"), " ");
    SCOPED(heap) char *start = xasprintf("%s=", pmu ? pmu : "");
    FOR_EACH (pair, &pairs)
        if (pmu ? text_starts_with(*pair, start) : pairs.count == 1 && strchr(*pair, '='))
            return arena_text(&set->arena, strchr(*pair, '=') + 1);
    return "";
}

static bool has_formula(struct metric_set *set, const struct metric_kind *kind, const char *pmu)
{
    struct metric_scope scope = {&set->events, pmu, core_of(set, pmu), NEED_STATED};
    SCOPED(vector) metric_program program = metric_program_for(&scope, kind->key);
    return program.count;
}

static void add_part(struct metric_set *set, const char *pmu)
{
    struct metric *metric = vector_last(&set->metrics);
    struct metric_scope scope = {&set->events, pmu, core_of(set, pmu), NEED_SAMPLED};
    struct metric_part part = {.from_samples = metric_program_for(&scope, metric->kind->key),
                               .cycles = event_reading_find(&set->events, pmu, "cycles")};
    scope.need = NEED_COUNTED;
    part.from_counts = metric_program_for(&scope, metric->kind->key);
    vector_push(&metric->parts, part);
}

static void add_metric(struct metric_set *set, const struct metric_kind *kind, const char *pmu)
{
    struct metric metric = {kind, kind->key, kind->title, .pmu = pmu};
    if (pmu) {
        metric.key = arena_printf(&set->arena, "%s/%s", pmu, kind->key);
        metric.title = arena_printf(&set->arena, "%s (%s)", kind->title, pmu);
    }
    vector_push(&set->metrics, metric);
}

/* Slots of different cores do not add up, so each core's shares count by its cycles. */
static void add_whole_metric(struct metric_set *set, const struct metric_kind *kind)
{
    if (has_formula(set, kind, NULL)) {
        add_metric(set, kind, NULL);
        add_part(set, NULL);
        return;
    }
    FOR_EACH (pmu, &set->events.pmus)
        if (!has_formula(set, kind, *pmu) || !event_reading_find(&set->events, *pmu, "cycles"))
            return;
    if (set->events.pmus.count > 1) {
        add_metric(set, kind, NULL);
        FOR_EACH (pmu, &set->events.pmus)
            add_part(set, *pmu);
    }
}

struct metric_set metric_set_of(const struct view *view)
{
    struct metric_set set = {.view = view};

    if (view_has_only_a_clock(view) || profile_lacks_periods(view->profile))
        return set;
    set.events = event_readings_of(view);
    for (const struct metric_kind *kind = metric_kinds; kind->key; kind++) {
        add_whole_metric(&set, kind);
        FOR_EACH (pmu, &set.events.pmus) {
            if (has_formula(&set, kind, *pmu)) {
                add_metric(&set, kind, *pmu);
                add_part(&set, *pmu);
            }
        }
    }
    return set;
}

void metric_set_cleanup(struct metric_set *set)
{
    FOR_EACH (metric, &set->metrics) {
        FOR_EACH (part, &metric->parts) {
            vector_free(&part->from_samples);
            vector_free(&part->from_counts);
        }
        vector_free(&metric->parts);
    }
    vector_free(&set->metrics);
    event_readings_cleanup(&set->events);
    arena_cleanup(&set->arena);
}

const struct metric *metric_find(const struct metric_set *set, const char *key)
{
    FOR_EACH (metric, &set->metrics)
        if (text_equal(metric->key, key))
            return metric;
    return NULL;
}

struct evaluation {
    const struct metric_set *set;
    const struct metric *metric;
    const uint64_t *cost; /* NULL for the counters' totals */
    double *counts;       /* by event */
};

static const metric_program *program_of(const struct evaluation *evaluation,
                                        const struct metric_part *part)
{
    return evaluation->cost ? &part->from_samples : &part->from_counts;
}

static bool uses_event(const struct evaluation *evaluation, size_t event)
{
    FOR_EACH (part, &evaluation->metric->parts)
        FOR_EACH (step, program_of(evaluation, part))
            if (step->action == 'e' && step->event == event)
                return true;
    return false;
}

static double evaluate(const struct evaluation *evaluation)
{
    static const double factors[] = {
        [METRIC_RATIO] = 1, [METRIC_PERCENT] = 100, [METRIC_PER_THOUSAND] = 1000};
    const struct metric *metric = evaluation->metric;
    double sum = 0, weights = 0, unknown = 0;
    FOR_EACH (part, &metric->parts) {
        const metric_program *program = program_of(evaluation, part);
        double value = metric_program_run(program, evaluation->counts);
        double weight = metric->parts.count == 1
                            ? 1
                            : evaluation->counts[part->cycles - evaluation->set->events.list.items];
        sum += isfinite(value) ? weight * value : 0;
        *(isfinite(value) ? &weights : &unknown) += weight;
    }
    return unknown < NEGLIGIBLE_CORE_SHARE * weights ? factors[metric->kind->unit] * sum / weights
                                                     : NAN;
}

/* Where one event lacks more samples than the others do, their ratios are off by as much. */
static double sample_error(const struct metric_set *set, const struct event_reading *event,
                           double amount)
{
    const struct event_reading *cycles = event_reading_find(&set->events, event->pmu, "cycles");
    double usual = cycles && cycles->samples ? event_coverage(cycles) : 1;
    double bias = event->sampled ? amount * (usual / event_coverage(event) - 1) : 0;
    return hypot(event_sampling_error(event, amount), bias);
}

/* Moves each count by its own standard error, and adds up in squares what that does. */
static double standard_error(const struct evaluation *evaluation, double value)
{
    const struct event_readings *events = &evaluation->set->events;
    double variance = 0;
    for (size_t id = 0; id < events->list.count; id++) {
        const struct event_reading *event = &events->list.items[id];
        if (!uses_event(evaluation, id))
            continue;
        double count = evaluation->counts[id];
        double error = evaluation->cost ? sample_error(evaluation->set, event, count)
                                        : event_multiplexing_error(event);
        /* Both ways, since a divisor of one or two samples may as well be next to nothing. */
        evaluation->counts[id] = count + error;
        double rise = fabs(evaluate(evaluation) - value);
        evaluation->counts[id] = MAX(count - error, count / 4);
        double change = fmax(rise, fabs(evaluate(evaluation) - value));
        evaluation->counts[id] = count;
        variance += isfinite(change) ? change * change : 0;
    }
    return sqrt(variance);
}

struct metric_value metric_of_cost(const struct metric_set *set, const struct metric *metric,
                                   const uint64_t *cost)
{
    SCOPED(heap) double *counts = xcalloc(set->events.list.count, sizeof *counts);
    for (size_t id = 0; id < set->events.list.count; id++) {
        const struct event_reading *event = &set->events.list.items[id];
        counts[id] = (double)(cost ? cost[event->source] : event->count);
    }
    struct evaluation evaluation = {set, metric, cost, counts};
    const struct metric_kind *kind = metric->kind;
    double exact = evaluate(&evaluation);
    if (!isfinite(exact))
        return (struct metric_value){0};
    /* Events that were counted at different times can give a share that is none. */
    double value = fmax(0, kind->unit == METRIC_PERCENT ? fmin(exact, 100) : exact);
    double error = fmax(standard_error(&evaluation, exact), fabs(exact - value));
    bool is_uncertain = error > fmax(TOLERATED_ERROR * value, kind->resolution) ||
                        (cost && cost[COST_SAMPLES] < FEWEST_SAMPLES);
    return (struct metric_value){
        true, is_uncertain, !is_uncertain && kind->threshold > 0 && value > kind->threshold, value};
}

struct metric_value metric_of_view(const struct metric_set *set, const struct metric *metric)
{
    const struct view *view = set->view;
    return metric_of_cost(set, metric, selection_is_narrowed(view->selection) ? view->total : NULL);
}
