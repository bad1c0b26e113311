/* Copies a file or a result from another machine, with one login and only its sh and cat. */
#pragma once

#include "target/target.h"

/* Whether the name is SCHEME:HOST:PATH for a transport that can reach files. */
bool download_is_address(const char *name);
/*
 * Takes "ssh:[USER@]HOST[:PORT]:PATH". A result's files go into the directory under their own
 * names. A single file goes there as the capture, and *is_single says so.
 */
MUST_USE struct error *download(const char *address, struct target_options options,
                                const char *directory, bool *is_single);
