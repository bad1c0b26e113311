/* Spells many items on all cores, and writes them in their order without holding them all. */
#pragma once

#include "base/buffer.h"

#include <stdio.h>

typedef void item_speller(const void *context, size_t index, struct buffer *out);

void write_in_order(FILE *out, size_t count, item_speller *spell, const void *context);
