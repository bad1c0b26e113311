/* From a result's capture to its profile. A pass never loses what an earlier one knew. */
#pragma once

#include "image/locate.h"
#include "profile/profile.h"
#include "result/result.h"

struct finalize_options {
    const struct search_settings *search; /* added to the result's own; may be NULL */
    bool is_forced; /* otherwise a stored profile is used while it is current */
    bool omits_source;
    bool needs_source; /* even if the result stores none */
};

/* A result that cannot be written, or is still being collected, is finalized in memory only. */
MUST_USE struct error *result_profile(struct result *result, const struct finalize_options *options,
                                      struct profile **out);

/* Where these settings, the system and the cache have binaries. */
struct locator locator_for(const struct search_settings *search);
