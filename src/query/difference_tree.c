/* The call trees of a comparison's runs, merged by their functions' names. */
#include "query/inversion.h"
#include "query/matching.h"
#include "query/noise.h"

struct merging {
    struct difference_tree *tree;
    const struct comparison *comparison;
    struct ledger total, self;
};

uint32_t difference_tree_child(const struct difference_tree *tree, uint32_t caller,
                               uint64_t function)
{
    if (function > UINT32_MAX)
        return NO_CALL;
    uint32_t call = (uint32_t)map_get(&tree->children, (uint64_t)caller << 32 | function);
    return call ? call : NO_CALL;
}

static uint32_t child_for(struct merging *merging, uint32_t caller, uint32_t function)
{
    struct difference_tree *tree = merging->tree;
    const struct matching *matching = merging->comparison->matching;
    const struct matched_function *matched = &matching->functions.items[function];
    if (difference_tree_child(tree, caller, function) == NO_CALL) {
        map_put(&tree->children, (uint64_t)caller << 32 | function, tree->calls.count);
        vector_push(&tree->calls,
                    (struct difference_call){.caller = caller,
                                             function,
                                             matched->name,
                                             matching_module_name(matching, matched->module)});
    }
    return difference_tree_child(tree, caller, function);
}

static void merge_run(struct merging *merging, const struct compared_run *run,
                      struct call_tree *own, bool has_self)
{
    const struct comparison *comparison = merging->comparison;
    const uint32_t *functions =
        comparison->matching->runs.items[run - comparison->runs.items].functions;
    SCOPED(heap) uint32_t *merged = xcalloc(own->calls.count, sizeof *merged);
    for (uint32_t id = 0; id < own->calls.count; id++) {
        const struct call *call = &own->calls.items[id];
        if (id && !costs_row(&own->total, id)[run->view.weight])
            continue;
        /* A function that calls a part of itself, as f does f.part.0, is one frame. */
        uint32_t calling = own->calls.items[call->caller].function;
        bool is_part = calling != call->function && functions[calling] == functions[call->function];
        merged[id] = !id || is_part
                         ? merged[call->caller]
                         : child_for(merging, merged[call->caller], functions[call->function]);
        if (!is_part)
            ledger_add(&merging->total, merged[id], comparison, run, costs_row(&own->total, id));
        if (has_self)
            ledger_add(&merging->self, merged[id], comparison, run, costs_row(&own->self, id));
    }
}

void difference_tree_open(struct difference_tree *tree, const struct comparison *comparison,
                          bool is_inverted)
{
    *tree = (struct difference_tree){0};
    vector_push(&tree->calls, (struct difference_call){.name = ""});
    struct merging merging = {tree,
                              comparison,
                              {.run_count = comparison->runs.count},
                              {.run_count = comparison->runs.count}};
    FOR_EACH (run, &comparison->runs) {
        SCOPED(call_tree) struct call_tree own = {0}, inverted = {0};
        call_tree_open(&own, &run->view);
        if (is_inverted)
            call_tree_invert(&inverted, &own, &run->view, NULL);
        merge_run(&merging, run, is_inverted ? &inverted : &own, !is_inverted);
    }
    struct noise_model model = noise_model_of(comparison);
    for (size_t id = 0; id < tree->calls.count; id++) {
        struct difference_call *call = &tree->calls.items[id];
        call->total = difference_of_part(comparison, &model, ledger_row(&merging.total, id));
        call->self = difference_of_part(comparison, &model, ledger_row(&merging.self, id));
    }
    ledger_cleanup(&merging.total);
    ledger_cleanup(&merging.self);
}

void difference_tree_cleanup(struct difference_tree *tree)
{
    vector_free(&tree->calls);
    map_cleanup(&tree->children);
}
