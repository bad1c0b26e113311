/* Finds the source files that a profile names, and keeps their text in it. */
#pragma once

#include "finalize/earlier.h"
#include "finalize/modules.h"
#include "symbols/source_finder.h"

void keep_sources(struct module_set *modules, const struct earlier *earlier,
                  const struct source_finder *finder);
/* For a profile that is to be stored without source. */
void forget_source_texts(struct profile *profile);
