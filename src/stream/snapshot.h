/* Filters a stack snapshot and codes it against the same thread's last one; also call chains. */
#pragma once

#include "stream/words.h"

struct snapshot_extent {
    const struct arch *arch;
    uint64_t sp, start, size;
};

/* A thread's last snapshot, as the encoder remembers it. Zeroed, it makes the next one whole. */
struct snapshot_memory {
    struct snapshot_extent extent;
    word_list registers, words;
};

/* The same for the decoder. */
struct snapshot_history {
    struct snapshot_extent extent;
    struct word_window registers, stack;
};

/* V8 sets the lowest bit of a pointer to its heap. */
static inline bool is_v8_object(uint64_t value)
{
    return (value & 7) == 1;
}

void snapshot_memory_cleanup(struct snapshot_memory *memory);
void snapshot_history_cleanup(struct snapshot_history *history);

/* `scratch` only saves allocations. */
void snapshot_encode(struct buffer *out, const struct snapshot *snapshot, struct code_namer namer,
                     struct snapshot_memory *memory, word_list *scratch);
/* Whether the snapshot at `in` has a flag, an end or an architecture of a later Sonde. */
bool snapshot_is_newer(struct reader in);
/* The snapshot's words stay valid until `history` changes. Bad input fails the reader. */
void snapshot_decode(struct reader *in, const u64_vector *mapping_starts,
                     struct snapshot_history *history, word_list *scratch,
                     struct snapshot *snapshot);

void chain_encode(struct buffer *out, struct chain chain, const struct code_namer *namer,
                  word_list *scratch);
struct chain chain_decode(struct reader *in, const u64_vector *mapping_starts, word_list *scratch,
                          u64_vector *addresses);
