/* The page of 'sonde gui', as a command that it started sees it: see server/front.h. */
#pragma once

#include "collect/collect.h"

struct front;

MUST_USE struct error *front_open(const char *directory, struct front **out);
void front_close(struct front *front);
DEFINE_CLEANUP(front, struct front *, front_close)

/* These do nothing if the front is NULL. */
void front_tell(const struct front *front, const char *key, const char *text);
void front_tell_progress(const struct front *front, const struct collect_progress *progress);
void front_take_prompts(struct front *front, struct target_options *target);

/* All that this program does when ssh runs it through the link. Returns the exit status. */
int front_run_askpass(const char *link, const char *prompt);
