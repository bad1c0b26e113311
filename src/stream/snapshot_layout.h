/* What the encoder and the decoder of snapshots and chains agree on. */
#pragma once

#include "stream/snapshot.h"

enum {
    IS_WHOLE = 1 << 0,
    IS_FILTERED = 1 << 1,
    SAME_END = 1 << 2,
    SAME_SIZE = 1 << 3,
    END_SHIFT = 4,
    END_MASK = 3,
    STARTS_OFF_SP = 1 << 6,
    KNOWN_FLAGS = (1 << 7) - 1,
};

#define SNAPSHOT_MAX_SIZE (UINT64_C(1) << 30)

/* A chain is a list of 8-byte words at addresses 0, 8, 16 and so on. */
static const struct word_layout chain_layout = {.end = SNAPSHOT_MAX_SIZE, .word_size = 8};
static const word_list no_words;

/* The pc takes slot 0 and register n slot n + 1. */
static inline struct word_layout register_layout(const struct arch *arch, uint64_t sp)
{
    return (struct word_layout){0, (REGISTER_LIMIT + UINT64_C(1)) * arch->word_size,
                                arch->word_size, sp, false};
}

static inline struct word_layout memory_layout(const struct snapshot_extent *extent)
{
    return (struct word_layout){extent->start, extent->start + extent->size,
                                extent->arch->word_size, extent->sp, true};
}
