#include "formats/comparison_data.h"

#include "base/io.h"
#include "formats/report_data.h"
#include "result/result.h"

#include <math.h>

json_t *json_amount(const struct comparison *comparison, double cost)
{
    return comparison->unit == UNIT_NANOSECONDS
               ? json_real(round(cost) / (double)NS_PER_SECOND)
               : json_integer((json_int_t)fmax(fmin(cost, 0x1p62), -0x1p62));
}

json_t *json_difference(const struct comparison *comparison, const struct difference *difference)
{
    double change = difference_percent(difference);
    return json_pack("{s:o, s:o, s:o, s:o, s:o, s:b}", "baseline",
                     json_amount(comparison, (double)difference->costs[BASELINE]), "candidate",
                     json_amount(comparison, (double)difference->costs[CANDIDATE]), "difference",
                     json_amount(comparison, difference_amount(difference)), "change",
                     isfinite(change) ? json_real(round(change * 1000) / 1000) : json_null(),
                     "noise", json_amount(comparison, difference->noise), "significant",
                     difference->is_significant);
}

static json_t *json_changes(const struct comparison *comparison, const function_changes *changes)
{
    json_t *array = json_array();
    FOR_EACH (change, changes) {
        json_t *object = json_difference(comparison, &change->self);
        json_object_set_new(object, "function", json_text(change->name));
        json_object_set_new(object, "module",
                            change->module ? json_text(change->module) : json_null());
        json_array_append_new(array, object);
    }
    return array;
}

static json_t *json_runs(const struct comparison *comparison, enum side side)
{
    json_t *array = json_array();
    FOR_EACH (run, &comparison->runs)
        if (run->side == side)
            json_array_append_new(array,
                                  json_pack("{s:o, s:o}", "result", json_text(run->name), "cost",
                                            json_amount(comparison, compared_run_cost(run))));
    return array;
}

static json_t *json_gate(const struct comparison *comparison, const struct verdict *verdict)
{
    if (!isfinite(verdict->threshold_percent))
        return json_null();
    return json_pack("{s:f, s:s, s:b, s:o, s:o}", "threshold", verdict->threshold_percent,
                     "verdict",
                     verdict->is_regression     ? "regression"
                     : verdict->is_inconclusive ? "inconclusive"
                                                : "pass",
                     "total_regressed", verdict->total_regressed, "regressed",
                     json_changes(comparison, &verdict->regressed), "contributors",
                     json_changes(comparison, &verdict->contributors));
}

json_t *comparison_json(const struct comparison *comparison, const struct verdict *verdict)
{
    const char *unit = comparison->unit == UNIT_NANOSECONDS ? "seconds"
                       : comparison->unit == UNIT_BYTES     ? "bytes"
                                                            : "count";
    json_t *total = json_difference(comparison, &verdict->total);
    json_object_set_new(total, "includes_unsampled", json_boolean(verdict->counts_unsampled));
    return json_pack("{s:o, s:s, s:o, s:o, s:o, s:o, s:o}", "event", json_text(comparison->event),
                     "unit", unit, "baseline_runs", json_runs(comparison, BASELINE),
                     "candidate_runs", json_runs(comparison, CANDIDATE), "total", total, "gate",
                     json_gate(comparison, verdict), "warnings",
                     json_warnings(&comparison->warnings));
}
