/* Puts the matching collector on a remote target, unless it is there already, and starts it. */
#pragma once

#include "target/sudo.h"

MUST_USE struct error *deploy_and_start(struct target *target);
/* The same through root's shell, once sudo_enter has reached that. */
MUST_USE struct error *deploy_and_start_as_root(const struct sudo *sudo);
