/*
 * vsnprintf for texts, characters and integers alone. The C library's brings floating point with
 * it, which is a tenth of a static collector.
 */
#pragma once

#include "base/memory.h"

/* Takes the flags `-` and `0`, a width, and a text's precision. Prints any other directive as it
 * is. */
int plain_format(char *out, size_t size, const char *format, va_list arguments) PRINTF_LIKE(3, 0);
