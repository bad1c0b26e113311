/* Decides which events a run opens, from its analysis and from what the machine allows. */
#pragma once

#include "collector/event_trial.h"
#include "collector/recorder.h"

/* Adds them to the plan, and a notice for each way in which they fall short of the request. */
MUST_USE struct error *event_choice_make(const struct event_trial *trial,
                                         struct recorder *recorder);
/* For a cgroup that only the recorder can tell apart, sample by sample. Fails if nothing is left.
 */
MUST_USE struct error *event_choice_drop_totals(perf_plan *plan, struct encoder *encoder);
/*
 * For a run that has only a timer, because of `cause`: an error if its analysis is nothing without
 * counters, and a notice if it had wanted them.
 */
MUST_USE struct error *event_choice_forgo(struct recorder *recorder, const char *cause);
