/* The executable mappings of one process: sorted, and never overlapping. */
#pragma once

#include "base/vector.h"

struct mapping {
    uint64_t start, end, file_offset;
    uint32_t module;
    /* The encoder's notes: the epoch in which it last stated this mapping, and as which. */
    uint32_t stated_epoch, ordinal;
};

enum { CODE_HINT_BITS = 2048, CODE_HINT_SHIFT = 19 };

struct address_space {
    VECTOR(struct mapping) mappings;
    uint32_t changes;
    bool has_generated_code;
    /* A bit for each 512 KB that holds code, folded: rules out most words without a search. */
    uint32_t code_hint[CODE_HINT_BITS / 32];
};

/* Replaces whatever the range held, as mmap does. */
void address_space_insert(struct address_space *space, struct mapping mapping);
struct mapping *address_space_find(const struct address_space *space, uint64_t runtime_addr);
/* The bits that an address of code can have; a signature lies above them. */
uint64_t address_space_mask(const struct address_space *space);
void address_space_cleanup(struct address_space *space);

static inline bool address_space_may_hold(const struct address_space *space, uint64_t runtime_addr)
{
    uint32_t bit = (uint32_t)(runtime_addr >> CODE_HINT_SHIFT) % CODE_HINT_BITS;
    return space->code_hint[bit / 32] >> bit % 32 & 1;
}
