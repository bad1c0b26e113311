/*
 * /proc gives only the pc and the stack pointer of a blocked thread. Where unwinding then needs the
 * frame or the link register, the stack is searched for a caller from which it reaches the entry.
 */
#pragma once

#include "finalize/modules.h"

struct caller_search {
    struct unwinder *unwinder;
    struct module_set *modules;
    const struct address_space *space;
    const struct snapshot *snapshot;
    site_list *sites; /* of the walk that failed, and no others */
};

/* Whether the sites now are a whole stack. If not, they are as they were. */
bool search_for_callers(const struct caller_search *search);
