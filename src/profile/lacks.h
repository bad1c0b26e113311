/* What the format of an imported profile did not carry. A report shows no figure for any of it. */
#pragma once

#include "profile/profile.h"

enum lack {
    LACKS_TIME,
    LACKS_THREADS,
    LACKS_STACKS,
    LACKS_LINES,
    LACKS_MODULES,
    LACKS_ADDRESSES,
    LACKS_CPUS,
    LACKS_SAMPLE_COUNTS,
    LACKS_CODE,
    LACK_COUNT
};

/* Its word in the property `lacks`, and what people call it. */
const char *lack_key(enum lack lack);
const char *lack_text(enum lack lack);
bool profile_lacks(const struct profile *profile, enum lack lack);
bool profile_is_imported(const struct profile *profile);
/* Whether it was imported from names alone, so that no capture or binary can add to it. */
bool profile_is_made(const struct profile *profile);
