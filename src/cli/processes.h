/* `sonde target processes`. */
#pragma once

#include "cli/settings.h"
#include "target/target.h"

MUST_USE struct error *print_processes(const struct settings *settings, struct target *target);
