/* Text files from other systems. */
#pragma once

#include "base/buffer.h"

/* As UTF-8 without a byte-order mark, with LF for CR LF and CR. NULL if it is no text. */
char *text_decode(struct bytes bytes);
