/* Notices about the parts of a program's work that its events cannot see. */
#pragma once

#include "stream/encoder.h"

/* For each exit record: the kernel also sends one when it hides a privileged program from us. */
void blind_spots_check_exit(struct encoder *encoder, const struct thread *thread,
                            bool were_records_lost);
/* When the launched program has exited, and all records have been read. */
void blind_spots_check_survivors(struct encoder *encoder);
