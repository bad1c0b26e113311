/* What a target has to offer, as text, CSV or JSON. */
#pragma once

#include "cli/settings.h"
#include "target/target.h"

MUST_USE struct error *print_processes(const struct settings *settings, struct target *target);
MUST_USE struct error *print_target_events(const struct settings *settings, struct target *target);
