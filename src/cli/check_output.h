/* Prints what `sonde target check` found. */
#pragma once

#include "cli/console.h"
#include "target/check.h"

void check_print_text(const struct console *console, const struct target_check *check);
void check_print_json(const struct console *console, const struct target_check *check);
