/* Puts the matching collector on a remote target, unless it is there already, and starts it. */
#pragma once

#include "target/target.h"

MUST_USE struct error *deploy_and_start(struct target *target);
