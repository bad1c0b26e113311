/*
 * Finds a module's files and makes its tables. Spare cores do that for every module that the
 * capture states, while the replay is still on its way to them.
 */
#pragma once

#include "finalize/modules.h"

/* Gives the module its binary and its tables, and keeps the tables in the result. */
MUST_USE struct error *module_find_files(struct module_set *set, struct module_work *module);
/* Frees what was found ahead for modules that no stack reached. The backlog must be closed. */
void module_forecasts_cleanup(struct map *forecasts);
