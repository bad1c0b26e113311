/*
 * Looks at many stack words at once, with AVX2 or NEON, and rules out most of those that the filter
 * would drop. It never rules out one that the filter keeps, so it changes no byte of the stream.
 */
#pragma once

#include "stream/words.h"

enum { SIEVE_BLOCK_WORDS = 32 };

/* Whether this build and this CPU can sift. */
bool sieve_is_available(void);

/*
 * For each of `count` blocks of the snapshot, from the one at byte `offset`: a bit for each word
 * that may point near the stack or into code, or be a V8 object in a process with generated code.
 */
void sieve_sift(const struct snapshot *snapshot, const struct code_namer *namer, size_t offset,
                size_t count, uint32_t *suspects);
