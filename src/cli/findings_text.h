#pragma once

#include "cli/console.h"

/* A numbered list and an empty line, or nothing. */
void findings_print(const struct console *console, const struct view *view,
                    const char *result_directory);
