/*
 * Codes a sparse list of machine words as its difference from an earlier one. Stack memory,
 * registers and call chains all take this form. docs/stream.md lists the tokens.
 */
#pragma once

#include "stream/address_space.h"
#include "stream/records.h"

/* A word this near to the stack pointer is taken for a pointer into the stack. */
#define STACK_REACH (UINT64_C(8) << 20)

static inline bool is_near_stack(uint64_t value, uint64_t sp)
{
    return value - sp + STACK_REACH <= 2 * STACK_REACH;
}

/* What both sides know about a list before its first token. */
struct word_layout {
    uint64_t start, end; /* words outside are forgotten */
    uint64_t word_size;
    uint64_t sp;
    bool is_memory; /* stack pointers are relative to their own slot, otherwise to sp */
};

/* How the encoder names code. */
struct code_namer {
    struct address_space *space;
    uint64_t address_mask; /* clears a pointer's signature */
    /* Gives the mapping's ordinal in this epoch, stating the mapping first if need be. */
    uint32_t (*ordinal)(void *context, struct mapping *mapping);
    void *context;
};

void words_encode(struct buffer *out, const struct word_layout *layout, const word_list *old,
                  const word_list *now, const struct code_namer *namer);
/* `mapping_starts` is indexed by ordinal. Bad input fails the reader. */
void words_decode(struct reader *in, const struct word_layout *layout, const word_list *old,
                  const u64_vector *mapping_starts, word_list *now);
/* A list with room in front, so that its last words, which seldom change, need not move. */
struct word_window {
    word_list words;
    struct stack_word *block; /* which holds them, and alone is to be freed */
};

void word_window_clear(struct word_window *window);
/* As words_decode, in place. Gives the address from which no word has changed, within the layout.
 */
uint64_t words_update(struct reader *in, const struct word_layout *layout,
                      struct word_window *window, const u64_vector *mapping_starts,
                      word_list *scratch);
