#pragma once

#include "cli/settings.h"

/*
 * Notes a run that has started, so that a bare `sonde collect` repeats it: in the project if this
 * directory is one, and otherwise among the user's own files.
 */
MUST_USE struct error *project_remember(const struct settings *settings, bool watches_system);
