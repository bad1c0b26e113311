/*
 * Keeps the cache to its limit by removing what was used longest ago. Whoever finds a file there
 * marks it as used, and it then stays for an hour, so runs need no lock against a trim.
 */
#pragma once

#include "base/error.h"

/* In bytes, from $SONDE_CACHE_LIMIT. */
MUST_USE struct error *cache_limit(uint64_t *out);
/* Does nothing if another run is at it, or has been within ten minutes with the same limit. */
void cache_trim(void);
