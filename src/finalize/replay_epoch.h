/* One reader of a team: it decodes epochs, unwinds their stacks, and adds them in its turn. */
#pragma once

#include "finalize/replay_team.h"

/* Until no epoch is left. An error stays with the team. */
void replay_epochs(struct replay_team *team);
