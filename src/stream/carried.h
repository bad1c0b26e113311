/* The files that a standalone capture carries on its files channel. docs/stream.md specifies them.
 */
#pragma once

#include "stream/chunk.h"

/* Stored: never renumber. They share no number with the stream's records or an archive's. */
enum carried_tag {
    CARRIED_START = TAG_REQUIRED(40), /* role, path, identity kind, identity */
    CARRIED_DATA = TAG_REQUIRED(41),  /* bytes */
    CARRIED_END = TAG_REQUIRED(42),   /* size */
};

enum carried_role { CARRIED_BINARY = 0, CARRIED_DEBUG_FILE = 1, CARRIED_KERNEL_SYMBOLS = 2 };
