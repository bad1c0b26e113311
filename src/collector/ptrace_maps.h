/* ptrace reports no mappings, so /proc is read again at samples, as often as is cheap. */
#pragma once

#include "collector/recorder.h"

struct maps_watch {
    struct map by_pid;
};

/* Brings the recorder's view of the thread's process up to date, before a sample at `pc`. */
void maps_watch_refresh(struct maps_watch *watch, struct recorder *recorder,
                        const struct thread *thread, uint64_t pc);
/* Forgets the processes that the recorder has forgotten. */
void maps_watch_sweep(struct maps_watch *watch, const struct recorder *recorder);
void maps_watch_cleanup(struct maps_watch *watch);
