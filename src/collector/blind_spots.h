/* Notices about the parts of a program's work that its events cannot see. */
#pragma once

#include "stream/encoder.h"

/* The kernel took the events away from a program as it started. */
void blind_spots_note_privileged(struct encoder *encoder, const char *name);
/* It does so with an exit record: call this on each of those, before the thread is marked. */
void blind_spots_check_exit(struct encoder *encoder, const struct thread *thread);
/* When the launched program has exited, and all records have been read. */
void blind_spots_check_survivors(struct encoder *encoder);
