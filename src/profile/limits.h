/* The shapes of profile that reports are not asked to handle. docs/limits.md lists them. */
#pragma once

#include "base/error.h"
#include "profile/profile.h"

/* Every index in the profile must be sound. */
MUST_USE struct error *profile_check_limits(const struct profile *profile);
