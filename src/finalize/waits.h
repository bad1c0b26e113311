/*
 * Makes a profile's waits and preemptions. While the capture is replayed, each is joined with the
 * stack at which its thread stopped and with its waker. Once the stacks have names, each wait gets
 * its kind and its object.
 */
#pragma once

#include "finalize/wait_objects.h"
#include "stream/decoder.h"

/* Where a thread left its CPU. */
struct switch_point {
    uint32_t stack;
    bool was_searched; /* its stack was completed by a search */
    const struct arch *arch;
    struct system_call call;
    uint64_t sp;
    struct data_place place; /* of the first argument */
};

/* A row that has a stack of its own. */
struct placed_row {
    size_t row;
    struct switch_point point;
};

struct waits {
    struct module_set *modules;
    struct profile *profile;
    struct map threads; /* by stream id */
    VECTOR(struct placed_row) placed;
    u64_vector thinned_rows;
    uint64_t unwatched_ns;
    bool has_rows;
};

void waits_open(struct waits *waits, struct module_set *modules);
void waits_cleanup(struct waits *waits);

void waits_note_sample(struct waits *waits, const struct decoded_thread *thread, uint32_t stack);
/* False for an interval that has nothing to do with switches. */
bool waits_take(struct waits *waits, const struct decoded_thread *thread,
                const struct interval *interval, uint32_t stack, bool was_searched);
/* After the modules are named. `earlier` may be NULL. */
void waits_finish(struct waits *waits, const struct profile *earlier);

/* The steps of waits_finish. */
void waits_name(struct waits *waits, const struct profile *earlier);
void waits_share_thinned(struct waits *waits);
