/* Reads a capture into a profile: its facts, threads and samples, with stacks unwound but not yet
 * named. */
#pragma once

#include "finalize/waits.h"

MUST_USE struct error *replay_capture(const char *path, struct module_set *modules,
                                      struct waits *waits);
