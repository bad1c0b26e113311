/* The steps that every action which reads a result shares. */
#pragma once

#include "cli/settings.h"
#include "finalize/finalize.h"
#include "query/view.h"
#include "query/warnings.h"

struct reading {
    struct search_settings search;
    struct selection selection;
    struct result *result;
    struct profile *profile;
    enum view_detail detail;
    struct view view;
    warning_list warnings;
};

/* The search directories, checked and made absolute. */
MUST_USE struct error *search_from_settings(const struct settings *settings,
                                            struct search_settings *search);
/* The directory that new results go into. */
NEVER_NULL char *result_location(const struct settings *settings);
/* A name that is not here may be in that directory. */
NEVER_NULL char *result_named(const struct settings *settings, const char *name);
/* Checks the options and opens the result that they name. */
MUST_USE struct error *reading_find(struct reading *reading, const struct settings *settings);
/* The same for one result of several; the latest for NULL. */
MUST_USE struct error *reading_find_named(struct reading *reading, const struct settings *settings,
                                          const char *name);
/* Loads the result's profile, finalizing it if need be. */
MUST_USE struct error *reading_load_profile(struct reading *reading,
                                            const struct settings *settings,
                                            struct finalize_options finalize);
/* The same, and takes the view. */
MUST_USE struct error *reading_load(struct reading *reading, const struct settings *settings,
                                    struct finalize_options finalize);
void reading_cleanup(struct reading *reading);
