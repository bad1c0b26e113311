/*
 * Before Linux 3.16, an exec is reported as a change of name. What tells the two apart is the next
 * file that the thread maps: after an exec that is the program, and otherwise a library.
 */
#pragma once

#include "collector/recorder.h"

struct old_execs {
    bool is_needed;
    struct map renamed_ns; /* by pid */
};

void old_execs_note_rename(struct old_execs *execs, struct task_ids ids, uint64_t time_ns);
void old_execs_note_exit(struct old_execs *execs, struct task_ids ids);
/* Records the exec that this mapping reveals, if any. */
void old_execs_check(struct old_execs *execs, struct recorder *recorder, struct task_ids ids,
                     const struct mapped_file *file);
