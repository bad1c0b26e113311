#include "query/outline.h"

#include "query/keys.h"

/* Rows being added up, each found by its id. */
struct gathering {
    const struct outline *outline;
    struct outline_rows out;
    struct map rows_by_id;
    u32_vector last_leaves; /* recursion must not count a sample twice */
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
    vector_reserve(&gathering->last_leaves, count);
    if (!count) {
        vector_push(&gathering->out.rows, row);
        vector_push(&gathering->last_leaves, 0);
        map_put(&gathering->rows_by_id, row.id, count = gathering->out.rows.count);
    }
    gathering->out.rows.items[count - 1].has_children |= row.has_children;
    return count - 1;
}

static void charge_call(struct gathering *gathering, struct outline_row call, uint32_t leaf,
                        const uint64_t *cost, bool is_self)
{
    size_t row = row_for(gathering, call);
    if (gathering->last_leaves.items[row] != leaf)
        costs_add(&gathering->out.total, row, cost);
    gathering->last_leaves.items[row] = leaf;
    if (is_self)
        costs_add(&gathering->out.self, row, cost);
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
    vector_free(&gathering->last_leaves);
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

static bool is_in_groups(const struct outline *outline, const struct tally *tally)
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
    FOR_EACH (tally, &view->tallies) {
        if (!is_in_groups(outline, tally))
            continue;
        bool has_children =
            !is_last ||
            (outline->direction && outline->tree->calls.items[call_of(outline, tally)].caller);
        size_t row = row_for(&gathering, (struct outline_row){lasting_id(view->profile, tally, key),
                                                              key, tally, has_children});
        costs_add(&gathering.out.total, row, view_cost(view, tally));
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
    for (uint32_t leaf = 1, call; leaf < outline->tree->calls.count; leaf++) {
        if (costs_is_zero(&costs, call = leaf) || !climb(outline, &call) ||
            !(call = calls[call].caller))
            continue;
        charge_call(&gathering,
                    (struct outline_row){calls[call].function, .has_children = calls[call].caller},
                    leaf, costs_row(&costs, leaf), true);
    }
    return finish(&gathering);
}

static struct outline_rows next_callees(const struct outline *outline)
{
    const struct view *view = outline->view;
    struct call_tree *tree = outline->tree;
    struct gathering gathering = gathering_for(outline);
    uint32_t parent = call_tree_find(tree, &outline->path);
    for (uint32_t call = 1; call < tree->calls.count; call++) {
        if (tree->calls.items[call].caller != parent)
            continue;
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
    struct call_tree *tree = outline->tree;
    struct gathering gathering = gathering_for(outline);
    for (uint32_t leaf = 1; leaf < tree->calls.count; leaf++)
        for (uint32_t call = costs_is_zero(&tree->self, leaf) ? 0 : leaf; call;
             call = tree->calls.items[call].caller)
            charge_call(&gathering, (struct outline_row){.id = tree->calls.items[call].function},
                        leaf, costs_row(&tree->self, leaf), call == leaf);
    return finish(&gathering);
}

struct outline_rows outline_neighbours(const struct outline *outline, bool wants_callers)
{
    struct call_tree *tree = outline->tree;
    const struct call *calls = tree->calls.items;
    struct gathering gathering = gathering_for(outline);
    for (uint32_t leaf = 1; outline->path.count && leaf < tree->calls.count; leaf++) {
        for (uint32_t call = costs_is_zero(&tree->self, leaf) ? 0 : leaf; calls[call].caller;
             call = calls[call].caller) {
            uint32_t callee = calls[call].function, caller = calls[calls[call].caller].function;
            if ((wants_callers ? callee : caller) == outline->path.items[0])
                charge_call(&gathering, (struct outline_row){.id = wants_callers ? caller : callee},
                            leaf, costs_row(&tree->self, leaf), call == leaf);
        }
    }
    return finish(&gathering);
}

struct outline_rows outline_stacks(const struct outline *outline)
{
    struct call_tree *tree = outline->tree;
    struct gathering gathering = gathering_for(outline);
    SCOPED(costs) struct costs costs = costs_by_call(outline);
    SCOPED(heap) bool *is_below = xcalloc(tree->calls.count, sizeof *is_below);
    bool looks_down = outline->direction >= CALLS_DOWN && outline->path.count;
    uint32_t top =
        outline->direction == CALLS_DOWN ? call_tree_find(tree, &outline->path) : NO_CALL;
    for (uint32_t leaf = 1, call; leaf < tree->calls.count; leaf++) {
        const struct call *node = &tree->calls.items[call = leaf];
        is_below[leaf] =
            looks_down &&
            (is_below[node->caller] || leaf == top ||
             (outline->direction == CALLS_THROUGH && node->function == outline->path.items[0]));
        if (!costs_is_zero(&costs, leaf) && (looks_down ? is_below[leaf] : climb(outline, &call)))
            charge_call(&gathering, (struct outline_row){.id = leaf}, leaf, costs_row(&costs, leaf),
                        true);
    }
    return finish(&gathering);
}

struct outline_rows outline_wakers(const struct outline *outline)
{
    const struct view *view = outline->view;
    struct gathering gathering = gathering_for(outline);
    SCOPED(outline_rows) struct outline_rows stacks = outline_stacks(outline);
    SCOPED(heap) bool *belongs = xcalloc(outline->tree->calls.count, sizeof *belongs);
    FOR_EACH (row, &stacks.rows)
        belongs[row->id] = true;
    FOR_EACH (tally, &view->tallies) {
        if (!tally_is_wait(tally) || !is_in_groups(outline, tally) ||
            !belongs[call_of(outline, tally)])
            continue;
        size_t row = row_for(
            &gathering, (struct outline_row){
                            .id = stall_waker_stack(&view->profile->stall_index, tally->site)});
        costs_add(&gathering.out.total, row, view_cost(view, tally));
    }
    return finish(&gathering);
}

void outline_rows_cleanup(struct outline_rows *rows)
{
    vector_free(&rows->rows);
    costs_cleanup(&rows->self);
    costs_cleanup(&rows->total);
}
