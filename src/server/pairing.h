/* The runs that the page compares under one selection, and what has been worked out from them. */
#pragma once

#include "query/comparison.h"

struct pairing {
    char *key;
    VECTOR(struct compared_run) runs; /* only their profiles, names and sides */
    struct selection selection;
    char *event;
    bool allows_incomplete;
    /* These are made on demand. */
    struct comparison *by_detail[VIEW_DETAIL_LIMIT];
    struct difference_tree trees[2];
};

MUST_USE struct error *pairing_comparison(struct pairing *pairing, enum view_detail detail,
                                          struct comparison **out);
MUST_USE struct error *pairing_tree(struct pairing *pairing, bool is_inverted,
                                    const struct difference_tree **out);
void pairing_free(struct pairing *pairing);
DEFINE_CLEANUP(pairing, struct pairing *, pairing_free)
