/* Finds the source files that a profile names, and keeps their text in it. */
#pragma once

#include "finalize/earlier.h"
#include "finalize/modules.h"
#include "symbols/source_finder.h"

void keep_sources(struct module_set *modules, const struct earlier *earlier,
                  const struct source_finder *finder);
void keep_source_answer(struct profile *profile, struct profile_file *file,
                        const struct source_answer *answer);
/* For a profile that is to be stored without source. */
void forget_source_texts(struct profile *profile);
