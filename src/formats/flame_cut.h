/*
 * The part of a call tree that a file holds, and the smaller part that its picture shows before any
 * zoom. Both take the heaviest calls first and are bounded, however large the profile is.
 */
#pragma once

#include "query/calls.h"
#include "query/warnings.h"

struct flame_box {
    uint32_t call, depth;
    uint64_t total, self;
    bool is_drawn;
    uint64_t thin; /* of a drawn box: the weight of its callees that are not drawn */
};

struct flame_cut {
    const struct view *view;
    struct call_tree tree;
    VECTOR(struct flame_box) boxes; /* the root first, and each before its callees */
    size_t drawn_rows;
    /* What is not drawn, and the part of that which is not in `boxes` either. */
    uint64_t thin_weight, omitted_weight;
    size_t omitted_calls;
};

void flame_cut_open(struct flame_cut *cut, const struct view *view);
/* Says what is omitted, if anything is. */
void flame_cut_warn(const struct flame_cut *cut, warning_list *warnings);
void flame_cut_cleanup(struct flame_cut *cut);
