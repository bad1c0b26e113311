/*
 * How far a small file may expand. Each limit is an allowance that any file has, and a multiple of
 * the file's size, so that no real recording meets it however long. docs/limits.md lists them.
 */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

enum { EXPANSION_RATIO = 1000 };

static inline uint64_t expansion_limit(uint64_t allowance, uint64_t stored_size)
{
    return allowance + EXPANSION_RATIO * stored_size;
}

/* For the `count`th file inside one of that size. Each real one has an identity of its own. */
MUST_USE struct error *files_check_count(uint64_t count, uint64_t container_size);
/* What a zstd frame says that it holds; 0 if it does not say. */
uint64_t frame_claimed_size(struct bytes frame);
