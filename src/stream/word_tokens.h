/* What the encoder and the decoder of word lists agree on. */
#pragma once

#include "stream/words.h"

/* A token is a varint: its kind in the low three bits, and a count or a gap above them. */
enum token {
    TOKEN_KEEP,        /* a count of 0 keeps all the rest and ends the list */
    TOKEN_DROP,        /* a count of 0 drops all the rest and ends the list */
    TOKEN_CODE_NEARBY, /* in the mapping of the list's last code token */
    TOKEN_CODE,
    TOKEN_CODE_SIGNED,
    TOKEN_STACK_WORDS,
    TOKEN_STACK_BYTES,
    TOKEN_RAW,
};

enum { TOKEN_BITS = 3, TOKEN_MASK = 7 };

/* The part of the earlier list that no token has accounted for yet. */
struct old_words {
    const struct stack_word *items;
    size_t next, past;
};

static inline struct old_words old_words_within(const word_list *old,
                                                const struct word_layout *layout)
{
    /* A word is passed once and then forgotten, so this costs less than a search. */
    struct old_words within = {old->items, 0, old->count};
    while (within.past && old->items[within.past - 1].address >= layout->end)
        within.past--;
    while (within.next < within.past && old->items[within.next].address < layout->start)
        within.next++;
    return within;
}

static inline void old_words_pass(struct old_words *old, uint64_t address)
{
    while (old->next < old->past && old->items[old->next].address <= address)
        old->next++;
}

static inline uint64_t stack_base(const struct word_layout *layout, uint64_t address)
{
    return layout->is_memory ? address : layout->sp;
}
