#include "profile/limits.h"

/* Twice what the unwinder and the reader of DWARF can give. */
enum { STACK_DEPTH_LIMIT = 1 << 17, INLINE_DEPTH_LIMIT = 1024 };
/* A report has a number for each event on each stack and thread. */
enum { FEW_EVENTS = 256, COST_LIMIT = 1 << 27 };

struct error *profile_check_limits(const struct profile *profile)
{
    SCOPED(heap) uint16_t *inlined = xcalloc(profile->frames.count, sizeof *inlined);
    for (size_t id = 1; id < profile->frames.count; id++)
        if ((inlined[id] = inlined[profile->frames.items[id].caller] + 1) > INLINE_DEPTH_LIMIT)
            return error_new("it has calls inlined more than %d deep, the limit; no compiler does "
                             "that, so record it again",
                             INLINE_DEPTH_LIMIT);
    SCOPED(heap) uint32_t *depths = xcalloc(profile->stacks.count, sizeof *depths);
    for (size_t id = 1; id < profile->stacks.count; id++) {
        struct profile_stack stack = profile->stacks.items[id];
        uint32_t frames = inlined[profile->locations.items[stack.location].frame];
        if ((depths[id] = depths[stack.caller] + MAX(frames, 1)) > STACK_DEPTH_LIMIT)
            return error_new("it has a stack of more than %d frames, the limit; record it again "
                             "with shorter stacks",
                             STACK_DEPTH_LIMIT);
    }
    size_t events = profile->events.count, places = profile->stacks.count + profile->threads.count;
    if (events > FEW_EVENTS && places > COST_LIMIT / events)
        return error_new("it has %zu events and %zu stacks and threads, whose product is past the "
                         "limit of %d; record it again with fewer events",
                         events, places, COST_LIMIT);
    return NULL;
}
