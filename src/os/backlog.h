/*
 * Work that spare cores do before anyone needs it. Whoever needs a chore that has not been begun
 * does it, so no result depends on whether there was a spare core. Any thread may call these.
 */
#pragma once

#include "base/memory.h"

/* Those that are likely to be needed, and then soon, are begun before those needed at the end. */
enum chore_need { CHORE_LIKELY, CHORE_CERTAIN };

/* Its owner keeps it in one place until the backlog is closed. */
struct chore {
    void (*work)(void *context);
    void *context;
    enum { CHORE_WAITING, CHORE_RUNNING, CHORE_DONE } state;
    enum chore_need need;
};

struct backlog;

NEVER_NULL struct backlog *backlog_new(void);
void backlog_add(struct backlog *backlog, struct chore *chore, enum chore_need need);
/* Returns when it is done, and meanwhile does other chores that are no less urgent. */
void backlog_await(struct backlog *backlog, struct chore *chore);
/* The likely chores that have not been begun will be done only if they are awaited. */
void backlog_drop_likely(struct backlog *backlog);
/* Waits for the chores that have been begun, and leaves the rest undone. */
void backlog_close(struct backlog *backlog);
DEFINE_CLEANUP(backlog, struct backlog *, backlog_close)
