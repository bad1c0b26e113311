/* Turns collect's options into what a collection needs, and refuses those that make no sense. */
#pragma once

#include "cli/settings.h"
#include "collect/collect.h"

/* The plan borrows texts from the settings. Clean it up even after an error. */
MUST_USE struct error *plan_from_settings(const struct settings *settings,
                                          struct collect_options *plan);
/* The settings must outlive it. */
struct target_options plan_target(const struct settings *settings);
void plan_cleanup(struct collect_options *plan);
MUST_USE struct error *analysis_choose(const char *name, const struct analysis **out);
