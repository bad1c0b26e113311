#include "server/pairing.h"

static void comparison_free(struct comparison *comparison)
{
    comparison_cleanup(comparison);
    free(comparison);
}

DEFINE_CLEANUP(owned_comparison, struct comparison *, comparison_free)

struct error *pairing_comparison(struct pairing *pairing, enum view_detail detail,
                                 struct comparison **out)
{
    if (!pairing->by_detail[detail]) {
        SCOPED(owned_comparison) struct comparison *comparison = xcalloc(1, sizeof *comparison);
        comparison->allows_incomplete = pairing->allows_incomplete;
        FOR_EACH (run, &pairing->runs)
            comparison_add(comparison, run->side, run->profile, run->name);
        TRY(comparison_open(comparison, &pairing->selection, detail));
        pairing->by_detail[detail] = TAKE(comparison);
    }
    *out = pairing->by_detail[detail];
    return NULL;
}

struct error *pairing_tree(struct pairing *pairing, bool is_inverted,
                           const struct difference_tree **out)
{
    struct comparison *comparison = NULL;
    TRY(pairing_comparison(pairing, BY_STACK, &comparison));
    if (!pairing->trees[is_inverted].calls.count)
        difference_tree_open(&pairing->trees[is_inverted], comparison, is_inverted);
    *out = &pairing->trees[is_inverted];
    return NULL;
}

void pairing_free(struct pairing *pairing)
{
    FOR_EACH_IN_ARRAY (tree, pairing->trees)
        difference_tree_cleanup(tree);
    FOR_EACH_IN_ARRAY (comparison, pairing->by_detail)
        owned_comparison_cleanup(comparison);
    vector_free(&pairing->runs);
    selection_cleanup(&pairing->selection);
    free(pairing->event);
    free(pairing->key);
    free(pairing);
}
