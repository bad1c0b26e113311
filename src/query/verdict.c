/* Whether the candidate has regressed. */
#include "query/difference_groups.h"
#include "query/matching.h"
#include "query/summary.h"

#include <math.h>

/* Of the baseline's total: a smaller change of one function is no regression. */
#define LEAST_CHANGE 0.01
/* Of what the kernel counted: with more unsampled, the samples' total could hide a regression. */
#define MOST_UNSAMPLED 0.1

enum { CONTRIBUTORS_LIMIT = 5 };

/* Whether the kernel's count of CPU time answers the same question as the samples. */
static bool is_counted(const struct comparison *comparison, const struct compared_run *run,
                       const struct summary *summary)
{
    const struct profile_event *event = view_event(&run->view, run->view.weight);
    /* A modifier chooses the code to sample, but a clock counts on through all code. */
    return comparison->is_cpu_time && !selection_is_narrowed(&comparison->selection) &&
           !summary->lacks_health && event->counted && !strchr(event->name, ':');
}

/*
 * Samples come at a fixed period, so a whole run's total is exact to a sample a thread. Only which
 * of them a filter takes is chance.
 */
static double randomness_of(const struct compared_run *run, const struct summary *summary)
{
    const struct view *view = &run->view;
    double taken = (double)view->total[view->weight];
    if (view_is_stall_event(view, view->weight) || taken <= 0)
        return 1;
    double all = (double)summary->events.list.items[view->weight - COST_FIRST_EVENT].sampled;
    return fmin(1, fmax(0, 1 - taken / all) + (double)summary->thread_count * run->step / taken);
}

static void judge_total(const struct comparison *comparison, struct verdict *verdict)
{
    size_t count = comparison->runs.count;
    SCOPED(heap) struct amount *amounts = xcalloc(count, sizeof *amounts);
    SCOPED(heap) double *unsampled = xcalloc(count, sizeof *unsampled);
    double randomness = 0, missed[SIDE_COUNT] = {0}, counted[SIDE_COUNT] = {0};
    bool are_all_counted = true;
    for (size_t at = 0; at < count; at++) {
        const struct compared_run *run = &comparison->runs.items[at];
        SCOPED(summary) struct summary summary = summary_of(&run->view);
        amounts[at] =
            (struct amount){run->view.total[run->view.weight], run->view.total[COST_SAMPLES]};
        randomness = fmax(randomness, randomness_of(run, &summary));
        are_all_counted &= is_counted(comparison, run, &summary);
        unsampled[at] = fmax(0, (double)summary.counted_ns / run->scale - (double)amounts[at].cost);
        missed[run->side] += unsampled[at];
        counted[run->side] += unsampled[at] + (double)amounts[at].cost;
    }
    for (size_t side = 0; side < SIDE_COUNT; side++)
        verdict->counts_unsampled |=
            are_all_counted && missed[side] > MOST_UNSAMPLED * counted[side];
    for (size_t at = 0; verdict->counts_unsampled && at < count; at++)
        amounts[at].cost += (uint64_t)unsampled[at];
    verdict->total = difference_of_total(comparison, amounts, randomness);
}

static int largest_first(const void *left, const void *right)
{
    const struct function_change *a = left, *b = right;
    int order = COMPARE(difference_amount(&b->self), difference_amount(&a->self));
    return order ? order : strcmp(a->name, b->name);
}

static void judge_functions(const struct comparison *comparison, double threshold_percent,
                            struct verdict *verdict)
{
    const struct matching *matching = comparison->matching;
    enum group_key by_function = KEY_FUNCTION;
    SCOPED(difference_grouping)
    struct difference_grouping grouping =
        difference_grouping_of(comparison, &(key_list){&by_function, 1, 0});
    FOR_EACH (group, &grouping.groups) {
        const struct matched_function *function = &matching->functions.items[group->function];
        struct function_change change = {function->name ? function->name : "[no stack]",
                                         matching_module_name(matching, function->module),
                                         group->difference};
        double amount = difference_amount(&change.self);
        if (amount <= 0 || amount < LEAST_CHANGE * (double)verdict->total.costs[BASELINE])
            continue;
        if (change.self.is_significant && difference_percent(&change.self) > threshold_percent)
            vector_push(&verdict->regressed, change);
        else if (verdict->total_regressed)
            vector_push(&verdict->contributors, change);
    }
    vector_sort(&verdict->regressed, largest_first);
    vector_sort(&verdict->contributors, largest_first);
    verdict->contributors.count = MIN(verdict->contributors.count, CONTRIBUTORS_LIMIT);
}

struct verdict verdict_of(const struct comparison *comparison, double threshold_percent)
{
    struct verdict verdict = {.threshold_percent = threshold_percent};
    judge_total(comparison, &verdict);
    bool is_over = difference_percent(&verdict.total) > threshold_percent;
    verdict.total_regressed = is_over && verdict.total.is_significant;
    if (isfinite(threshold_percent))
        judge_functions(comparison, threshold_percent, &verdict);
    verdict.is_regression = verdict.total_regressed || verdict.regressed.count;
    verdict.is_inconclusive = is_over && !verdict.is_regression;
    return verdict;
}

void verdict_cleanup(struct verdict *verdict)
{
    vector_free(&verdict->regressed);
    vector_free(&verdict->contributors);
}
