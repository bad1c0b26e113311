/* A profile on disk: one SQLite file, replaced whole. */
#pragma once

#include "profile/profile.h"

enum { PROFILE_VERSION = 1 };

MUST_USE struct error *profile_save(const struct profile *profile, const char *path);
/* For a profile whose packed_code is set only by the call, which comes last, or not after a
 * failure. */
MUST_USE struct error *profile_save_awaiting_code(const struct profile *profile, const char *path,
                                                  void (*await_code)(void *context), void *context);
/* *is_newer says that the file is sound but from a later version, so must not be replaced. */
MUST_USE struct error *profile_load(const char *path, struct profile **out, bool *is_newer);
