#include "server/replies.h"

json_t *json_cost(const struct view *view, const uint64_t *cost)
{
    json_t *array = json_array();
    for (size_t i = 0; i < view->costs.width; i++)
        json_array_append_new(array, json_integer((json_int_t)MIN(cost[i], INT64_MAX)));
    return array;
}

json_t *json_metric_values(const struct metric_set *set, const uint64_t *cost)
{
    json_t *object = json_object();
    FOR_EACH (metric, &set->metrics) {
        struct metric_value found =
            cost ? metric_of_cost(set, metric, cost) : metric_of_view(set, metric);
        json_object_set_new(object, metric->key,
                            found.is_known
                                ? json_pack("{s:f, s:b, s:b}", "value", found.value, "is_uncertain",
                                            found.is_uncertain, "is_flagged", found.is_flagged)
                                : json_null());
    }
    return object;
}

json_t *json_lines(const string_list *lines)
{
    json_t *array = json_array();
    FOR_EACH (line, lines)
        json_array_append_new(array, json_text(*line));
    return array;
}

json_t *json_concerns(const warning_list *warnings)
{
    json_t *array = json_array();
    FOR_EACH (warning, warnings)
        json_array_append_new(array, json_pack("{s:o, s:b}", "lines", json_lines(&warning->lines),
                                               "is_minor", warning->is_minor));
    return array;
}
