#include "server/row_order.h"

/* In either direction, a figure that is noise must not push the real ones out of sight. */
enum standing { FIGURE_SOUND, FIGURE_UNCERTAIN, FIGURE_UNKNOWN };

struct place {
    enum standing standing;
    double value;
    uint32_t row;
};

static int place_compare(const void *left, const void *right)
{
    const struct place *a = left, *b = right;
    if (a->standing != b->standing)
        return COMPARE(a->standing, b->standing);
    return a->value != b->value ? COMPARE(b->value, a->value) : COMPARE(a->row, b->row);
}

struct criterion {
    const struct metric *metric; /* or else */
    size_t source;
};

static struct error *find_criterion(struct desk *desk, const char *key, struct criterion *out)
{
    const struct view *view = &desk->view;
    *out = (struct criterion){.source = key ? COST_SAMPLES : view->weight};
    if (!key || text_equal(key, "samples"))
        return NULL;
    for (out->source = COST_FIRST_EVENT; out->source < view->costs.width; out->source++)
        if (text_equal(view_event(view, out->source)->name, key))
            return NULL;
    out->metric = metric_find(desk_metrics(desk), key);
    return out->metric ? NULL
                       : error_usage("this result has no event or metric '%s' to sort by", key);
}

static struct place place_of(struct desk *desk, struct criterion criterion, const uint64_t *cost)
{
    if (!criterion.metric)
        return (struct place){.value = (double)cost[criterion.source]};
    struct metric_value found = metric_of_cost(desk_metrics(desk), criterion.metric, cost);
    return (struct place){!found.is_known      ? FIGURE_UNKNOWN
                          : found.is_uncertain ? FIGURE_UNCERTAIN
                                               : FIGURE_SOUND,
                          .value = found.value};
}

struct error *order_rows(const struct exchange *exchange, struct desk *desk,
                         struct outline_rows *found, u32_vector *order)
{
    struct criterion criterion;
    TRY(find_criterion(desk, exchange_text(exchange, "sort"), &criterion));
    bool takes_any = exchange_flag(exchange, "any-event");
    double sign = exchange_flag(exchange, "ascending") ? -1 : 1;
    SCOPED(vector) VECTOR(struct place) places = {0};
    for (uint32_t row = 0; row < found->rows.count; row++) {
        const uint64_t *cost = costs_row(&found->total, row);
        if (!takes_any && !cost[desk->view.weight] && !cost[COST_SAMPLES])
            continue;
        struct place place = place_of(desk, criterion, cost);
        vector_push(&places, (struct place){place.standing, sign * place.value, row});
    }
    vector_sort(&places, place_compare);
    FOR_EACH (place, &places)
        vector_push(order, place->row);
    return NULL;
}
