/* Children that run beside us for a long time, and are copies of this program. */
#pragma once

#include "base/error.h"

/* The file that this program runs from. */
MUST_USE struct error *program_path(char **out);
/* Has the effect of Ctrl-C on a copy of this program, and on nothing that it has started. */
void child_interrupt(int pid);
/* Never waits. The status is as a shell gives it. Once true, the pid is no longer ours. */
bool child_has_ended(int pid, int *status);
