/* Copies the registers and the stack of a thread that is in a ptrace stop. */
#pragma once

#include "stream/records.h"

/* The snapshot's memory is `room`. False if the thread is gone or of an unknown architecture. */
bool ptrace_snapshot_take(uint32_t tid, uint8_t *room, size_t room_size, struct snapshot *snapshot);
/* The second half of that, for known registers. The thread need only hold still. */
void ptrace_snapshot_copy_stack(uint32_t tid, uint8_t *room, size_t room_size,
                                struct snapshot *snapshot);
