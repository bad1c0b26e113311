/*
 * Each stack's and each thread's cost up to a few points of a long profile. A wide time range is
 * then the difference of two of them, put right by the samples near its ends.
 */
#pragma once

#include "query/sifting.h"
#include "query/view.h"

/*
 * Lists the view's samples as tallies by stack, IN_ANY_ORDER, counts them, and gives their costs.
 * False if that would not pay, or if the view has filters besides its time range. The first call
 * that could pay makes the checkpoints, which belong to the view's ground.
 */
bool checkpoints_add_up(struct view *view, const struct sifting *sifting, struct costs *costs,
                        struct costs *thread_costs);
