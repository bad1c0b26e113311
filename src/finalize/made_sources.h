/* Finds source text for a profile that was imported with file names and without binaries. */
#pragma once

#include "profile/profile.h"
#include "result/result.h"

/* Text that it has already stays, unless the file is found again. */
void find_made_sources(struct profile *profile, const struct search_settings *search);
