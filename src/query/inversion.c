#include "query/inversion.h"

#include "base/sort.h"
#include "query/podium.h"

enum { COUNTED_CALLS_LIMIT = 50000 };

/* A stack, on its way up. */
struct climber {
    uint32_t leaf, next; /* `next` is 0 at the top */
    uint64_t weight;
};

/* A node to be, with the run of climbers that pass through it. */
struct party {
    uint32_t caller, function, depth;
    uint32_t first, count;
    uint64_t weight;
    bool is_on_path;
};

/* A node that was found, and the rank of the first stack that passes through it. */
struct arrival {
    uint64_t rank;
    uint32_t node;
};

struct inverting {
    const struct call_tree *tree;
    const struct view *view;
    struct inversion *inversion;
    VECTOR(struct climber) climbers, spare;
    VECTOR(struct party) waiting;
    uint32_t *party_of_function; /* while a party splits: its place among the waiting, plus one */
    struct podium podium;
    uint64_t least;
    struct call_tree found;
    VECTOR(struct arrival) arrivals;
};

static void follow_path(struct inverting *inverting, struct party party, size_t first_child)
{
    const struct inversion *inversion = inverting->inversion;
    struct party *children = inverting->waiting.items + first_child;
    for (size_t at = 0;
         party.depth < inversion->path->count && first_child + at < inverting->waiting.count;
         at++) {
        if (children[at].function == inversion->path->items[party.depth]) {
            children[0] = children[at];
            children[0].is_on_path = true;
            inverting->waiting.count = first_child + 1;
            return;
        }
    }
    inverting->least = MAX(party.weight / inversion->resolution, 1);
}

/* Deals its climbers to a new party for each function that they meet next. They keep their order.
 */
static void split(struct inverting *inverting, struct party party, uint32_t node)
{
    const struct call *calls = inverting->tree->calls.items;
    struct climber *climbers = inverting->climbers.items + party.first,
                   *spare = inverting->spare.items;
    size_t first_child = inverting->waiting.count, count = 0;
    for (size_t at = 0; at < party.count; at++) {
        __builtin_prefetch(&calls[climbers[at].next]);
        spare[count] = climbers[at];
        count += climbers[at].next != 0;
    }
    vector_reserve(&inverting->waiting,
                   first_child + MIN(count, inverting->tree->skeleton->function_count));
    struct party *waiting = inverting->waiting.items;
    for (size_t at = 0; at < count; at++) {
        uint32_t function = calls[spare[at].next].function,
                 *place = &inverting->party_of_function[function];
        if (!*place) {
            waiting[inverting->waiting.count] =
                (struct party){node, function, .depth = party.depth + 1};
            *place = (uint32_t)++inverting->waiting.count;
        }
        waiting[*place - 1].count++;
        waiting[*place - 1].weight += spare[at].weight;
    }
    for (size_t child = first_child, end = party.first; child < inverting->waiting.count; child++)
        waiting[child].first = (uint32_t)(end += waiting[child].count);
    while (count--) {
        struct call call = calls[spare[count].next];
        spare[count].next = call.caller;
        inverting->climbers
            .items[--waiting[inverting->party_of_function[call.function] - 1].first] = spare[count];
    }
    for (size_t child = first_child; child < inverting->waiting.count; child++) {
        inverting->party_of_function[waiting[child].function] = 0;
        podium_offer(&inverting->podium, waiting[child].weight);
    }
    if (party.is_on_path && inverting->inversion->path)
        follow_path(inverting, party, first_child);
}

static uint32_t keep(struct inverting *inverting, struct party party)
{
    const struct climber *climbers = inverting->climbers.items + party.first;
    struct call_tree *found = &inverting->found;
    uint64_t *cost = costs_row(&found->total, found->calls.count);
    for (size_t at = 0; at < party.count; at++)
        cost_add(cost, costs_at(&inverting->tree->self, climbers[at].leaf), found->total.width);
    vector_push(&inverting->arrivals,
                (struct arrival){call_tree_rank(inverting->tree, climbers[0].leaf),
                                 (uint32_t)found->calls.count});
    vector_push(&found->calls, (struct call){party.caller, party.function});
    return (uint32_t)found->calls.count - 1;
}

static void leave_out(struct inverting *inverting, struct party party)
{
    const struct climber *climbers = inverting->climbers.items + party.first;
    bool is_shown = party.weight;
    for (size_t at = 0; !is_shown && at < party.count; at++)
        is_shown = view_shows(inverting->view, costs_at(&inverting->tree->self, climbers[at].leaf));
    inverting->inversion->omitted += is_shown;
    if (inverting->inversion->path || inverting->tree->met_count > COUNTED_CALLS_LIMIT)
        inverting->inversion->omits_more = true;
    else if (is_shown)
        split(inverting, party, 0);
}

/* By the first stack that passes through each. Callers were found first, and so stay first. */
static void renumber(struct inverting *inverting, struct call_tree *inverted)
{
    const struct call_tree *found = &inverting->found;
    vector_sort_by(&inverting->arrivals, rank);
    SCOPED(heap) uint32_t *numbers = xcalloc(found->calls.count, sizeof *numbers);
    *inverted =
        (struct call_tree){.self.width = found->total.width, .total.width = found->total.width};
    vector_resize(&inverted->calls, found->calls.count);
    costs_row(&inverted->total, found->calls.count - 1);
    for (uint32_t number = 0; number < found->calls.count; number++) {
        uint32_t node = inverting->arrivals.items[number].node;
        struct call call = found->calls.items[node];
        numbers[node] = number;
        inverted->calls.items[number] = (struct call){numbers[call.caller], call.function};
        costs_add(&inverted->total, number, costs_at(&found->total, node));
    }
}

static void line_up_climbers(struct inverting *inverting)
{
    const struct call_tree *tree = inverting->tree;
    SCOPED(vector) u32_vector leaves = {0};
    vector_reserve(&leaves, tree->calls.count);
    for (uint32_t leaf = 1; leaf < tree->calls.count; leaf++) {
        leaves.items[leaves.count] = leaf;
        leaves.count += !cost_is_zero(costs_at(&tree->self, leaf), tree->self.width);
    }
    call_tree_sort(tree, &leaves);
    vector_reserve(&inverting->climbers, leaves.count);
    vector_reserve(&inverting->spare, leaves.count);
    FOR_EACH (leaf, &leaves)
        vector_push(
            &inverting->climbers,
            (struct climber){*leaf, *leaf, costs_at(&tree->self, *leaf)[inverting->view->weight]});
}

void call_tree_invert(struct call_tree *inverted, const struct call_tree *tree,
                      const struct view *view, struct inversion *inversion)
{
    struct inversion all = {0};
    inversion = inversion ? inversion : &all;
    struct inverting inverting = {tree,
                                  view,
                                  inversion,
                                  .party_of_function =
                                      xcalloc(tree->skeleton->function_count, sizeof(uint32_t)),
                                  .podium.limit = inversion->heaviest,
                                  .found.total = view_new_costs(view)};
    line_up_climbers(&inverting);
    vector_resize(&inverting.found.calls, 1);
    vector_resize(&inverting.arrivals, 1);
    costs_add(&inverting.found.total, 0, view->total);
    split(&inverting,
          (struct party){.count = (uint32_t)inverting.climbers.count,
                         view->total[view->weight],
                         inversion->path},
          0);
    while (inverting.waiting.count) {
        struct party party = inverting.waiting.items[--inverting.waiting.count];
        if (party.weight >= MAX(inverting.least, podium_least(&inverting.podium)))
            split(&inverting, party, keep(&inverting, party));
        else
            leave_out(&inverting, party);
    }
    renumber(&inverting, inverted);
    vector_free(&inverting.climbers);
    vector_free(&inverting.spare);
    vector_free(&inverting.waiting);
    vector_free(&inverting.arrivals);
    free(inverting.party_of_function);
    podium_cleanup(&inverting.podium);
    call_tree_cleanup(&inverting.found);
}
