/* Chooses the registers and stack words of a snapshot that an unwinder may need. */
#pragma once

#include "stream/words.h"

/* The pc takes slot 0 and register n slot n + 1. */
void filter_registers(const struct snapshot *snapshot, const struct code_namer *namer,
                      word_list *out);
/* The sieve, where it is available, gives the same words sooner. */
void filter_stack(const struct snapshot *snapshot, const struct code_namer *namer, bool uses_sieve,
                  word_list *out);
