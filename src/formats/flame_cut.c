#include "formats/flame_cut.h"

#include "formats/viewer.h"
#include "query/flame.h"

/* A call needs one part in RESOLUTION of the total. */
enum { RESOLUTION = 100000, CALL_LIMIT = 30000, DEPTH_LIMIT = 1000, NAME_BYTES_LIMIT = 2 << 20 };
enum { DRAWN_RESOLUTION = 600, DRAWN_LIMIT = 3000 };

struct rank {
    uint64_t weight;
    uint32_t depth, call;
};

/* Puts every caller before its callees, so that the first few always form a tree. */
static int rank_compare(const void *left, const void *right)
{
    const struct rank *a = left, *b = right;
    if (a->weight != b->weight)
        return COMPARE(b->weight, a->weight);
    return a->depth != b->depth ? COMPARE(a->depth, b->depth) : COMPARE(a->call, b->call);
}

enum fate { OMITTED, KEPT, DRAWN };

/* An enum fate for each call. */
static uint8_t *choose(struct flame_cut *cut, const flame_nodes *nodes)
{
    const struct view *view = cut->view;
    SCOPED(vector) VECTOR(struct rank) ranks = {0};
    FOR_EACH (node, nodes)
        if (node->depth <= DEPTH_LIMIT)
            vector_push(&ranks, (struct rank){costs_row(&cut->tree.total, node->call)[view->weight],
                                              node->depth, node->call});
    vector_sort(&ranks, rank_compare);
    uint8_t *fates = xcalloc(cut->tree.calls.count, sizeof *fates);
    SCOPED(heap) bool *is_named = xcalloc(view->profile->functions.count + 1, sizeof *is_named);
    size_t name_bytes = 0;
    for (size_t at = 0; at < MIN(ranks.count, CALL_LIMIT) && name_bytes < NAME_BYTES_LIMIT; at++) {
        const struct rank *rank = &ranks.items[at];
        uint32_t function = cut->tree.calls.items[rank->call].function;
        if (rank->call && !is_named[function])
            name_bytes += strlen(view->profile->functions.items[function].name);
        is_named[function] = true;
        bool is_wide = rank->weight > ranks.items[0].weight / DRAWN_RESOLUTION;
        fates[rank->call] = !at || (at < DRAWN_LIMIT && is_wide) ? DRAWN : KEPT;
    }
    return fates;
}

static void add_box(struct flame_cut *cut, struct flame_node node, bool is_drawn,
                    u32_vector *callers)
{
    size_t weight = cut->view->weight;
    struct flame_box box = {node.call, node.depth, costs_row(&cut->tree.total, node.call)[weight],
                            costs_row(&cut->tree.self, node.call)[weight], .is_drawn = is_drawn};
    cut->omitted_weight -= box.self;
    vector_resize(callers, node.depth);
    if (is_drawn) {
        box.thin = box.total - box.self;
        cut->thin_weight -= box.self;
        cut->drawn_rows = MAX(cut->drawn_rows, node.depth + (size_t)1);
        if (callers->count && cut->boxes.count)
            cut->boxes.items[*vector_last(callers)].thin -= box.total;
    }
    vector_push(callers, (uint32_t)cut->boxes.count);
    vector_push(&cut->boxes, box);
}

void flame_cut_open(struct flame_cut *cut, const struct view *view)
{
    *cut = (struct flame_cut){.view = view};
    call_tree_open(&cut->tree, view);
    cut->thin_weight = cut->omitted_weight = costs_row(&cut->tree.total, 0)[view->weight];
    SCOPED(vector) flame_nodes nodes = flame_below(&cut->tree, view, 0, RESOLUTION);
    SCOPED(heap) uint8_t *fates = choose(cut, &nodes);
    SCOPED(vector) u32_vector callers = {0};
    FOR_EACH (node, &nodes)
        if (fates[node->call])
            add_box(cut, *node, fates[node->call] == DRAWN, &callers);
    FOR_EACH (box, &cut->boxes)
        if (box->thin)
            cut->drawn_rows = MAX(cut->drawn_rows, box->depth + (size_t)2);
    for (size_t call = 0; call < cut->tree.calls.count; call++)
        cut->omitted_calls += !fates[call] && costs_row(&cut->tree.total, call)[view->weight];
}

void flame_cut_warn(const struct flame_cut *cut, warning_list *warnings)
{
    if (!cut->omitted_calls)
        return;
    uint64_t total = cut->boxes.items[0].total;
    warning_add(warnings,
                "the flame graph of %s leaves out %s call%s too thin or too deep to keep, with %s "
                "of the total",
                viewer_event_name(cut->view), figure_count(cut->omitted_calls).text,
                cut->omitted_calls == 1 ? "" : "s", viewer_share(cut->omitted_weight, total).text);
    warning_explain(warnings, "They still count in their callers. Export a part with --filter or "
                              "--time-filter, or all with --format speedscope.");
    vector_last(warnings)->is_minor = percent_of(cut->omitted_weight, total) < 1;
}

void flame_cut_cleanup(struct flame_cut *cut)
{
    call_tree_cleanup(&cut->tree);
    vector_free(&cut->boxes);
}
