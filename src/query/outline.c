#include "query/outline.h"

#include "query/call_sums.h"
#include "query/keys.h"
#include "query/podium.h"

/* Rows being added up, each found by its id. */
struct gathering {
    const struct outline *outline;
    struct outline_rows out;
    struct map rows_by_id;
};

static struct gathering gathering_for(const struct outline *outline)
{
    return (struct gathering){outline, .out = {.self = view_new_costs(outline->view),
                                               .total = view_new_costs(outline->view)}};
}

static size_t row_for(struct gathering *gathering, struct outline_row row)
{
    size_t count = map_get(&gathering->rows_by_id, row.id);
    vector_reserve(&gathering->out.rows, count);
    if (!count) {
        vector_push(&gathering->out.rows, row);
        map_put(&gathering->rows_by_id, row.id, count = gathering->out.rows.count);
    }
    gathering->out.rows.items[count - 1].has_children |= row.has_children;
    return count - 1;
}

static void charge_call(struct gathering *gathering, struct outline_row call, const uint64_t *self,
                        const uint64_t *total)
{
    size_t row = row_for(gathering, call);
    costs_add(&gathering->out.self, row, self);
    costs_add(&gathering->out.total, row, total);
}

struct ranked {
    uint64_t weight;
    size_t row;
};

static int ranked_compare(const void *left, const void *right)
{
    const struct ranked *a = left, *b = right;
    return a->weight != b->weight ? COMPARE(b->weight, a->weight) : COMPARE(a->row, b->row);
}

static struct outline_rows finish(struct gathering *gathering)
{
    const struct view *view = gathering->outline->view;
    struct outline_rows *found = &gathering->out, sorted = gathering_for(gathering->outline).out;
    SCOPED(vector) VECTOR(struct ranked) ranking = {0};
    for (size_t row = 0; row < found->rows.count; row++)
        if (view_shows(view, costs_row(&found->total, row)))
            vector_push(&ranking,
                        (struct ranked){costs_row(&found->total, row)[view->weight], row});
    vector_sort(&ranking, ranked_compare);
    FOR_EACH (ranked, &ranking) {
        costs_add(&sorted.self, sorted.rows.count, costs_row(&found->self, ranked->row));
        costs_add(&sorted.total, sorted.rows.count, costs_row(&found->total, ranked->row));
        vector_push(&sorted.rows, found->rows.items[ranked->row]);
    }
    outline_rows_cleanup(found);
    map_cleanup(&gathering->rows_by_id);
    return sorted;
}

/* Short enough for any reader of JSON to hold exactly. */
static uint64_t text_id(const char *text)
{
    return text ? hash_bytes(bytes_of_text(text)) >> 12 : 0;
}

/* Unlike a key's id, this holds no address, so it can stand in a bookmark. */
static uint64_t lasting_id(const struct profile *profile, const struct tally *tally,
                           enum group_key key)
{
    const struct profile_frame *frame = &profile->frames.items[tally->frame];
    if (key == KEY_SOURCE_FILE)
        return frame->file
                   ? frame->file
                   : profile->files.count + profile->locations.items[tally->location].module;
    if (key == KEY_TASK)
        return text_id(tally->task);
    if (key == KEY_WAIT_KIND || key == KEY_WAIT_OBJECT)
        return !tally->site
                   ? 0
                   : text_id(key == KEY_WAIT_KIND ? tally->site->kind : tally->site->object);
    if (key == KEY_SOURCE_LINE)

        return (uint64_t)frame->function << 24 | (frame->line & 0xffffff);
    return key == KEY_FUNCTION ? frame->function
           : key == KEY_THREAD ? tally->thread
                               : key_id(profile, tally, key);
}

static inline bool is_in_groups(const struct outline *outline, const struct tally *tally)
{
    for (size_t level = 0; level < MIN(outline->keys.count, outline->path.count); level++)
        if (lasting_id(outline->view->profile, tally, outline->keys.items[level]) !=
            outline->path.items[level])
            return false;
    return true;
}

/* Going up starts from the function that is charged, which for a stall is not the innermost. */
static uint32_t call_of(const struct outline *outline, const struct tally *tally)
{
    const struct call *calls = outline->tree->calls.items;
    uint32_t function = outline->view->profile->frames.items[tally->frame].function;
    uint32_t leaf = call_tree_at(outline->tree, tally), call = leaf;
    while (tally->site && outline->direction == CALLS_UP && call &&
           calls[call].function != function)
        call = calls[call].caller;
    return call ? call : leaf;
}

static struct outline_rows next_groups(const struct outline *outline)
{
    const struct view *view = outline->view;
    struct gathering gathering = gathering_for(outline);
    enum group_key key = outline->keys.items[outline->path.count];
    bool is_last = outline->path.count + 1 == outline->keys.count;
    /* Under keys of stacks alone, all the samples of one location are in one row, or in none. */
    bool goes_by_location = view_detail_for(&outline->keys) == BY_STACK;
    SCOPED(heap)
    uint32_t *by_location = xcalloc(view->profile->locations.count + 1, sizeof *by_location);
    FOR_EACH (tally, &view->tallies) {
        uint32_t unshared = 0, *known = goes_by_location && !tally->site
                                            ? &by_location[tally->location]
                                            : &unshared;
        if (!*known)
            *known = !is_in_groups(outline, tally)
                         ? UINT32_MAX
                         : 1 + (uint32_t)row_for(
                                   &gathering,
                                   (struct outline_row){lasting_id(view->profile, tally, key), key,
                                                        tally, !is_last});
        if (*known == UINT32_MAX)
            continue;
        struct outline_row *row = &gathering.out.rows.items[*known - 1];
        if (!row->has_children && outline->direction)
            row->has_children = outline->tree->calls.items[call_of(outline, tally)].caller;
        costs_add(&gathering.out.total, *known - 1, view_cost(view, tally));
    }
    for (size_t row = 0; row < gathering.out.rows.count; row++)
        costs_add(&gathering.out.self, row, costs_row(&gathering.out.total, row));
    return finish(&gathering);
}

/* The cost of the node's groups, by the call where it ends. */
static struct costs costs_by_call(const struct outline *outline)
{
    const struct view *view = outline->view;
    struct costs costs = view_new_costs(view);
    costs_row(&costs, outline->tree->calls.count);
    FOR_EACH (tally, &view->tallies)
        if (is_in_groups(outline, tally))
            costs_add(&costs, call_of(outline, tally), view_cost(view, tally));
    return costs;
}

/* Follows the path's callers up from a leaf. False if the stack leaves the path. */
static bool climb(const struct outline *outline, uint32_t *call)
{
    const struct call *calls = outline->tree->calls.items;
    for (size_t step = outline->keys.count; step < outline->path.count; step++)
        if (!(*call = calls[*call].caller) || calls[*call].function != outline->path.items[step])
            return false;
    return true;
}

static struct outline_rows next_callers(const struct outline *outline)
{
    const struct call *calls = outline->tree->calls.items;
    struct gathering gathering = gathering_for(outline);
    SCOPED(costs) struct costs costs = costs_by_call(outline);
    SCOPED(vector) u32_vector leaves = {0};
    for (uint32_t leaf = 1, call; leaf < outline->tree->calls.count; leaf++)
        if (!costs_is_zero(&costs, call = leaf) && climb(outline, &call) && calls[call].caller)
            vector_push(&leaves, leaf);
    call_tree_sort(outline->tree, &leaves);
    FOR_EACH (leaf, &leaves) {
        uint32_t call = *leaf;
        climb(outline, &call);
        struct call caller = calls[calls[call].caller];
        charge_call(&gathering,
                    (struct outline_row){caller.function, .has_children = caller.caller},
                    costs_at(&costs, *leaf), costs_at(&costs, *leaf));
    }
    return finish(&gathering);
}

static struct outline_rows next_callees(const struct outline *outline)
{
    const struct view *view = outline->view;
    struct call_tree *tree = outline->tree;
    struct gathering gathering = gathering_for(outline);
    uint32_t parent = call_tree_find(tree, &outline->path);
    SCOPED(vector) u32_vector children = {0};
    for (uint32_t call = 1; call < tree->calls.count; call++)
        if (tree->calls.items[call].caller == parent && call_tree_has(tree, call))
            vector_push(&children, call);
    call_tree_sort(tree, &children);
    FOR_EACH (child, &children) {
        uint32_t call = *child;
        const uint64_t *self = costs_row(&tree->self, call), *total = costs_row(&tree->total, call);
        size_t row = row_for(
            &gathering,
            (struct outline_row){
                tree->calls.items[call].function,
                .has_children = view->stalls
                                    ? self[view->weight] != total[view->weight]
                                    : memcmp(self, total, tree->self.width * sizeof *self) != 0});
        costs_add(&gathering.out.self, row, self);
        costs_add(&gathering.out.total, row, total);
    }
    return finish(&gathering);
}

struct outline_rows outline_children(const struct outline *outline)
{
    if (outline->path.count < outline->keys.count)
        return next_groups(outline);
    if (outline->direction == CALLS_UP)
        return next_callers(outline);
    return outline->direction == CALLS_DOWN ? next_callees(outline) : gathering_for(outline).out;
}

struct outline_rows outline_functions(const struct outline *outline)
{
    struct gathering gathering = gathering_for(outline);
    SCOPED(call_sums) struct call_sums sums = call_sums_by_function(outline->tree);
    for (size_t row = 0; row < sums.calls.count; row++)
        charge_call(&gathering, (struct outline_row){.id = sums.calls.items[row].function},
                    costs_at(&sums.self, row), costs_at(&sums.total, row));
    return finish(&gathering);
}

struct outline_rows outline_neighbours(const struct outline *outline, bool wants_callers)
{
    struct gathering gathering = gathering_for(outline);
    size_t function_count = outline->view->profile->functions.count;
    if (!outline->path.count || outline->path.items[0] >= function_count)
        return gathering.out;
    SCOPED(heap) bool *is_chosen = xcalloc(function_count, sizeof *is_chosen);
    is_chosen[outline->path.items[0]] = true;
    SCOPED(call_sums) struct call_sums sums = call_sums_by_pair(outline->tree, is_chosen);
    for (size_t row = 0; row < sums.calls.count; row++) {
        struct call call = sums.calls.items[row];
        if (is_chosen[wants_callers ? call.function : call.caller])
            charge_call(&gathering,
                        (struct outline_row){.id = wants_callers ? call.caller : call.function},
                        costs_at(&sums.self, row), costs_at(&sums.total, row));
    }
    return finish(&gathering);
}

/* The calls where the node's stacks end. `costs` has their costs. */
static u32_vector find_stacks(const struct outline *outline, const struct costs *costs)
{
    const struct call_tree *tree = outline->tree;
    u32_vector leaves = {0};
    bool looks_down = outline->direction >= CALLS_DOWN && outline->path.count,
         takes_all = !looks_down && outline->path.count <= outline->keys.count;
    SCOPED(heap) bool *is_below = xcalloc(looks_down ? tree->calls.count : 0, sizeof *is_below);
    uint32_t top =
        outline->direction == CALLS_DOWN ? call_tree_find(tree, &outline->path) : NO_CALL;
    vector_reserve(&leaves, tree->calls.count);
    for (uint32_t leaf = 1, call; leaf < tree->calls.count; leaf++) {
        const struct call *node = &tree->calls.items[call = leaf];
        if (looks_down)
            is_below[leaf] =
                is_below[node->caller] || leaf == top ||
                (outline->direction == CALLS_THROUGH && node->function == outline->path.items[0]);
        const uint64_t *cost = costs_at(costs, leaf);
        bool is_shown = !cost_is_zero(cost, costs->width) & view_shows(outline->view, cost);
        /* Without a branch for the usual question, as a stack may be as likely in as out. */
        leaves.items[leaves.count] = leaf;
        leaves.count += takes_all
                            ? is_shown
                            : is_shown && (looks_down ? is_below[leaf] : climb(outline, &call));
    }
    return leaves;
}

/* A stack that only other events have reached is not one of this weight's. */
static bool has_weight(const struct view *view, const uint64_t *cost)
{
    return cost[view->weight] || cost[COST_SAMPLES];
}

/* `costs` has a row for each id. Among equals, calls go by rank and others by their order. */
static struct outline_rows pick_stacks(const struct outline *outline, const u32_vector *ids,
                                       bool are_calls, const struct costs *costs, size_t limit)
{
    const struct view *view = outline->view;
    struct gathering gathering = gathering_for(outline);
    SCOPED(podium) struct podium podium = {.limit = limit};
    struct costs sum = view_new_costs(view);
    SCOPED(vector) u32_vector contenders = {0};
    size_t count = 0;
    costs_row(&sum, 0);
    FOR_EACH (id, ids) {
        const uint64_t *cost = costs_at(costs, *id);
        if (view_shows(view, cost))
            cost_add(sum.numbers.items, cost, sum.width);
        if (!has_weight(view, cost))
            continue;
        count++;
        podium_offer(&podium, cost[view->weight]);
        if (limit && cost[view->weight] >= podium_least(&podium))
            vector_push(&contenders, *id);
    }
    if (are_calls)
        call_tree_sort(outline->tree, &contenders);
    FOR_EACH (id, &contenders) {
        const uint64_t *cost = costs_at(costs, *id);
        if (podium_admits(&podium, cost[view->weight]))
            charge_call(&gathering, (struct outline_row){.id = *id}, cost, cost);
    }
    struct outline_rows rows = finish(&gathering);
    rows.count = count;
    rows.sum = sum;
    return rows;
}

struct outline_rows outline_stacks(const struct outline *outline, size_t limit)
{
    bool has_groups = outline->keys.count && (outline->path.count || outline->view->stalls);
    SCOPED(costs) struct costs grouped = has_groups ? costs_by_call(outline) : (struct costs){0};
    const struct costs *costs = has_groups ? &grouped : &outline->tree->self;
    SCOPED(vector) u32_vector leaves = find_stacks(outline, costs);
    return pick_stacks(outline, &leaves, true, costs, limit);
}

struct outline_rows outline_wakers(const struct outline *outline, size_t limit)
{
    const struct view *view = outline->view;
    SCOPED(costs) struct costs by_call = costs_by_call(outline), by_waker = view_new_costs(view);
    SCOPED(vector) u32_vector leaves = find_stacks(outline, &by_call), wakers = {0};
    SCOPED(heap) bool *belongs = xcalloc(outline->tree->calls.count, sizeof *belongs);
    FOR_EACH (leaf, &leaves)
        belongs[*leaf] = true;
    FOR_EACH (tally, &view->tallies) {
        if (!tally_is_wait(tally) || !is_in_groups(outline, tally) ||
            !belongs[call_of(outline, tally)])
            continue;
        uint32_t waker = stall_waker_stack(&view->profile->stall_index, tally->site);
        if (costs_is_zero(&by_waker, waker))
            vector_push(&wakers, waker);
        costs_add(&by_waker, waker, view_cost(view, tally));
    }
    return pick_stacks(outline, &wakers, false, &by_waker, limit);
}

void outline_rows_cleanup(struct outline_rows *rows)
{
    vector_free(&rows->rows);
    costs_cleanup(&rows->self);
    costs_cleanup(&rows->total);
    costs_cleanup(&rows->sum);
}
