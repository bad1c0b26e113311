/*
 * Finds a module's files and makes its tables. Spare cores do that for every module that the
 * capture states, while the replay is still on its way to them.
 */
#pragma once

#include "finalize/modules.h"

/* Starts the search for a module that a stack may reach. It writes nothing. */
void module_forecast_files(struct module_set *set, const struct module_info *info);
/* Gives the module its binary and tables. Spare cores then write those to the cache and result. */
void module_find_files(struct module_set *set, struct module_work *module);
/* Returns when all tables are written, with the failure of the module that was reached first. */
MUST_USE struct error *module_files_finish(struct module_set *set);
/* After the backlog is closed. */
void module_files_cleanup(struct module_set *set);
