/*
 * Finds the code that asked for a wait or a waking: the innermost frame of a stack outside the
 * kernel, the C library however it is linked, and the wrappers of the system's headers.
 */
#pragma once

#include "query/view.h"

struct caller_finder {
    const struct profile *profile;
    const bool *is_system; /* by module */
    bool hides_inlines;
    uint8_t *verdicts;           /* by function */
    const bool *has_shared_libc; /* by module */
};

struct caller_finder caller_finder_of(const struct view *view);
/* Sets `location` and `frame`. A stack with no such code gives the nearest thing that it has. */
struct tally caller_find(struct caller_finder *finder, uint32_t stack);
void caller_finder_cleanup(struct caller_finder *finder);
