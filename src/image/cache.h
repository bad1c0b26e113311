/*
 * Files from targets and archives, kept under the hash of their content so that no stranger
 * chooses a path. A link leads from an identity to each; readers check that identity again.
 */
#pragma once

#include "os/file.h"
#include "stream/identity.h"

enum cache_role { CACHED_FILE, CACHED_DEBUG, CACHED_TABLES };

/*
 * Where the link is, whether or not it exists; NULL without an identity or a usable cache. Its file
 * then counts as in use, and no trim removes it for a while.
 */
char *cache_path(const struct identity *identity, enum cache_role role);
/* The same, for an identity as a profile spells it. */
char *cache_path_by_name(const char *identity, enum cache_role role);
MUST_USE struct error *cache_link(const struct identity *identity, enum cache_role role,
                                  const char *path);

struct cache_entry {
    struct draft draft;
    struct sha256 sha;
};

MUST_USE struct error *cache_entry_open(struct cache_entry *entry);
MUST_USE struct error *cache_entry_write(struct cache_entry *entry, struct bytes bytes);
/* Until then the bytes can be examined at entry->draft.path. */
MUST_USE struct error *cache_entry_commit(struct cache_entry *entry,
                                          const struct identity *identity, enum cache_role role);
void cache_entry_cleanup(struct cache_entry *entry);
MUST_USE struct error *cache_store(struct bytes bytes, const struct identity *identity,
                                   enum cache_role role);
