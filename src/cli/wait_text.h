#pragma once

#include "cli/console.h"

/* The summary's part on thread time, concurrency and the longest waits. Nothing without waits. */
void waits_print(const struct console *console, const struct view *view);
