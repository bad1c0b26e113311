/* The executable mappings of one process: sorted, and never overlapping. */
#pragma once

#include "base/vector.h"

struct mapping {
    uint64_t start, end, file_offset;
    uint32_t module;
    /* The encoder's notes: the epoch in which it last stated this mapping, and as which. */
    uint32_t stated_epoch, ordinal;
};

struct code_span {
    uint64_t start, end;
};

enum { CODE_SPAN_COUNT = 4, GUESS_COUNT = 128, GUESS_SHIFT = 20 };

struct address_space {
    VECTOR(struct mapping) mappings;
    uint32_t changes;
    bool has_generated_code;
    /* In order, the empty ones first. They cover all mappings, and so rule out most other words. */
    struct code_span code_spans[CODE_SPAN_COUNT];
    /* For each megabyte, folded: the index of the mapping that was last found there, or 0. */
    uint16_t guesses[GUESS_COUNT];
};

/* The mappings, without the encoder's notes. */
struct address_space address_space_copy(const struct address_space *space);
/* Replaces whatever the range held, as mmap does. */
void address_space_insert(struct address_space *space, struct mapping mapping);
struct mapping *address_space_find(const struct address_space *space, uint64_t runtime_addr);
/* The same, and it improves the next guess. */
struct mapping *address_space_learn(struct address_space *space, uint64_t runtime_addr);
/* The bits that an address of code can have; a signature lies above them. */
uint64_t address_space_mask(const struct address_space *space);
void address_space_cleanup(struct address_space *space);

static inline bool address_space_may_hold(const struct address_space *space, uint64_t runtime_addr)
{
    FOR_EACH_IN_ARRAY (span, space->code_spans)
        if (runtime_addr - span->start < span->end - span->start)
            return true;
    return false;
}

/* Most often the mapping that holds the address, if any does. The space must not be empty. */
static inline struct mapping *address_space_guess(const struct address_space *space,
                                                  uint64_t runtime_addr)
{
    return &space->mappings.items[space->guesses[(runtime_addr >> GUESS_SHIFT) % GUESS_COUNT]];
}

static inline bool mapping_holds(const struct mapping *mapping, uint64_t runtime_addr)
{
    return runtime_addr - mapping->start < mapping->end - mapping->start;
}
