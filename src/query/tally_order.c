#include "query/tally_order.h"

#include "base/sort.h"
#include "os/parallel.h"

u32_vector view_tally_order(const struct view *view)
{
    SCOPED(vector)
    VECTOR(struct ranked_tally {
        uint64_t rank;
        uint32_t id;
    }) ranking = {0};
    vector_reserve(&ranking, view->tallies.count);
    for (uint32_t id = 0; id < view->tallies.count; id++)
        vector_push(&ranking, (struct ranked_tally){view_tally_rank(view, id), id});
    vector_sort_by(&ranking, rank);
    u32_vector order = {0};
    vector_reserve(&order, ranking.count);
    FOR_EACH (ranked, &ranking)
        vector_push(&order, ranked->id);
    return order;
}

struct moving {
    const struct view *view;
    const uint32_t *order;
    struct tally *tallies;
    struct costs costs;
};

static void move_tallies(void *context, size_t first, size_t end)
{
    const struct moving moving = *(const struct moving *)context;
    const struct view *view = moving.view;
    for (size_t place = first; place < end; place++) {
        uint32_t id = moving.order[place];
        moving.tallies[place] = view->tallies.items[id];
        cost_add(costs_at(&moving.costs, place), costs_at(&view->costs, id), moving.costs.width);
        if (id >= view->first_rows.count)
            continue;
        const struct profile_sample *sample =
            &view->profile->samples.items[view->first_rows.items[id]];
        moving.tallies[place].thread = sample->thread;
        moving.tallies[place].cpu = sample->cpu;
    }
}

void view_put_in_order(struct view *view)
{
    size_t count = view->tallies.count;
    if (!view->first_rows.count)
        return;
    SCOPED(vector) u32_vector order = view_tally_order(view);
    struct moving moving = {view, order.items, xreallocarray(NULL, count, sizeof(struct tally)),
                            view_new_costs(view)};
    costs_row(&moving.costs, count - 1);
    parallel_ranges(count, move_tallies, &moving);
    free(view->tallies.items);
    view->tallies.items = moving.tallies;
    view->tallies.capacity = count;
    costs_cleanup(&view->costs);
    view->costs = moving.costs;
    vector_free(&view->first_rows);
}
