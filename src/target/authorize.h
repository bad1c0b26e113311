/* Sets up ssh logins that need no password. */
#pragma once

#include "target/target.h"

/* Logs in once as the user can, adds their key, and proves that it works. Notices tell the rest. */
MUST_USE struct error *target_authorize(struct target *target);
