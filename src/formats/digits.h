/* Numbers as printf spells them, many times faster, for tables of a million rows. */
#pragma once

#include "base/buffer.h"

/* As "%0*" PRIu64. */
void buffer_decimal(struct buffer *out, uint64_t number, size_t least_digits);
/* As "%.*f", for up to 4 decimals. */
void buffer_fixed(struct buffer *out, double number, size_t decimals);
