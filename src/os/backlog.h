/*
 * Work that spare cores do before anyone needs it. Whoever needs a chore that has not been begun
 * does it, so no result depends on whether there was a spare core. Any thread may call these.
 */
#pragma once

#include "base/memory.h"

/* Its owner keeps it in one place until the backlog is closed. */
struct chore {
    void (*work)(void *context);
    void *context;
    enum { CHORE_WAITING, CHORE_RUNNING, CHORE_DONE } state;
};

/* Those that are certain to be needed are begun first. */
enum chore_need { CHORE_CERTAIN, CHORE_LIKELY };

struct backlog;

NEVER_NULL struct backlog *backlog_new(void);
void backlog_add(struct backlog *backlog, struct chore *chore, enum chore_need need);
/* Returns when it is done, and does other chores meanwhile. */
void backlog_await(struct backlog *backlog, struct chore *chore);
/* The likely chores that have not been begun will be done only if they are awaited. */
void backlog_drop_likely(struct backlog *backlog);
/* Waits for the chores that have been begun, and leaves the rest undone. */
void backlog_close(struct backlog *backlog);
DEFINE_CLEANUP(backlog, struct backlog *, backlog_close)
