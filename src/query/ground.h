/*
 * What does not depend on filters, time or weight, and is therefore shared by views of one profile
 * that show stacks in the same way. Views that share it must be used by one thread at a time.
 */
#pragma once

#include "query/census.h"
#include "query/selection.h"

/* Where the samples of a stack are charged: its innermost node that is shown. */
struct leaf {
    uint32_t stack, location, frame;
    bool is_whole;
};

/* Something that another part of the queries works out once, on demand. */
struct keepsake {
    void *value;
    void (*release)(void *value);
};

struct ground {
    size_t users;
    bool hides_inlines;
    enum stack_mode stack_mode;
    bool *is_system;     /* by module */
    struct leaf *leaves; /* by stack */
    struct census census;
    struct keepsake libc_users, calls, charges, cells, checkpoints;
    bool expects_many; /* views, so that slow indexes will pay */
};

/* Sets the view's `ground` and `is_system`: the relative's if they fit, which may be NULL. */
void ground_join(struct view *view, const struct view *relative);
bool ground_fits(const struct ground *ground, const struct selection *selection);
void ground_leave(struct ground *ground);
