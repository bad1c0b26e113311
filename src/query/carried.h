/* Questions that need what an imported format did not carry get an error that says so. */
#pragma once

#include "profile/lacks.h"
#include "query/warnings.h"

/* NULL unless the profile lacks it. `purpose` ends the sentence "... which PURPOSE needs". */
MUST_USE struct error *carried_require(const struct profile *profile, enum lack lack,
                                       const char *purpose);
MUST_USE struct error *carried_check_selection(const struct profile *profile,
                                               const struct selection *selection);
/* Grouping by what is lacking gives one group, and this warning. */
void carried_warn_of_keys(const struct profile *profile, const key_list *keys, warning_list *out);
void carried_warn_of_stacks(const struct profile *profile, warning_list *out);
/* What the weights of an imported profile do not say. */
void carried_warn_of_weights(const struct profile *profile, warning_list *out);
/* Whether its samples count 1 each, for want of their periods. */
bool profile_lacks_periods(const struct profile *profile);
