/*
 * A result that is not yet finalized needs what was pulled from its target. Its hold keeps those
 * files in the cache, whatever the limit. The hold is known by the result's time of creation, so it
 * can be released after the result has been moved or renamed.
 */
#pragma once

#include "base/text.h"
#include "stream/identity.h"

struct cache_hold {
    char *path; /* NULL without a usable cache */
};

/* It lasts while `kept_file` exists and `ending_file` does not, and for 30 days more. */
void cache_hold_open(struct cache_hold *hold, uint64_t created_ns, const char *kept_file,
                     const char *ending_file);
/* Call it before looking for the identity's files, so that what is found then stays. */
void cache_hold_add(const struct cache_hold *hold, const struct identity *identity);
/* The hold itself goes on. */
void cache_hold_cleanup(struct cache_hold *hold);
void cache_hold_release(uint64_t created_ns);

/* Adds every identity that is held, as text, and removes the holds that have lapsed. */
void cache_holds_read(string_list *identities);
