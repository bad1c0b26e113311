/* Findings in the hardware's figures: those that are over their thresholds. */
#include "query/finding_parts.h"
#include "query/groups.h"
#include "query/metrics.h"

/* Each follows a percentage. The summary's table has the other metrics. */
static const struct {
    const char *key, *words;
} phrases[] = {
    {"back_end_bound", "of the pipeline's slots are lost waiting for data or a busy unit"},
    {"front_end_bound", "of the pipeline's slots are lost waiting for instructions"},
    {"bad_speculation", "of the pipeline's slots are lost to wrong guesses"},
    {"smt_contention", "of the pipeline's slots go to the core's other thread"},
    {"back_end_stalls", "of cycles are stalled waiting for data or a result"},
    {"front_end_stalls", "of cycles are stalled waiting for instructions"},
    {"branch_miss_ratio", "of branches are mispredicted"},
    {"l1d_miss_ratio", "of accesses to the L1 data cache miss"},
    {"l1i_miss_ratio", "of accesses to the L1 instruction cache miss"},
};

/* The function where it is flagged and costs most; 0 if there is none. */
static uint32_t worst_function(const struct metric_set *set, const struct metric *metric)
{
    const struct view *view = set->view;
    SCOPED(grouping)
    struct grouping functions = grouping_of(view, &(enum group_key){KEY_FUNCTION}, 1);
    uint32_t worst = 0;
    double worst_cost = 0;
    for (size_t group = 0; group < functions.groups.count; group++) {
        const uint64_t *cost = costs_row(&functions.costs, group);
        struct metric_value value = metric_of_cost(set, metric, cost);
        if (value.is_flagged && value.value * (double)cost[view->weight] > worst_cost) {
            worst_cost = value.value * (double)cost[view->weight];
            worst =
                view->profile->frames.items[functions.groups.items[group].tally->frame].function;
        }
    }
    return worst;
}

void find_in_metrics(const struct inquiry *inquiry)
{
    SCOPED(metric_set) struct metric_set set = metric_set_of(inquiry->view);
    FOR_EACH_IN_ARRAY (phrase, phrases) {
        const struct metric *metric = metric_find(&set, phrase->key);
        struct metric_value value =
            metric ? metric_of_view(&set, metric) : (struct metric_value){0};
        if (!value.is_flagged)
            continue;
        uint32_t function = worst_function(&set, metric);
        SCOPED(heap)
        char *name = function ? finding_name(inquiry->view->profile, function) : xstrdup("");
        /* Whoever counts these asks why the code is slow, so they come before where it is. */
        double rank_ns = (1 + value.value / 100) * (double)inquiry->busy_ns;
        finding_add(
            inquiry,
            (struct finding){
                "hardware", .percent = value.value, rank_ns, {"hw-events", .function = function}},
            "%s%s%s.", phrase->words, function ? ", above all in " : "", name);
    }
}
