/*
 * The rules of plain frames, by place in the code. Unwinding waits on memory more than it computes,
 * so they are packed apart from their sites, four to a cache line.
 */
#pragma once

#include "unwind/unwinder.h"

/* Few are distinct. */
struct frame_shape {
    int32_t cfa_offset;
    int16_t return_offset, fp_offset; /* from the CFA; 0 if the frame pointer is not saved */
    bool uses_fp;
    bool is_last;
    uint8_t stop; /* an enum unwind_stop, if it is the last */
};

enum { NOT_PLAIN = 0, SHAPE_BITS = 12, STEP_MODE_BITS = 5 };

struct plain_step {
    struct code_site *site; /* NULL in an empty slot */
    uint32_t file_offset;
    uint32_t tag_and_shape;
};

struct step_key {
    uint32_t file_offset, tag;
};

/* Zeroed, it is empty, but has no slots to look in. */
struct step_table {
    struct plain_step *slots;
    size_t count, mask;
    VECTOR(struct frame_shape) shapes;
    struct map shape_ids;
};

void step_table_grow(struct step_table *table);
void step_table_cleanup(struct step_table *table);
/* The site must have its rule. */
struct plain_step step_table_add(struct step_table *table, struct step_key key,
                                 struct code_site *site, const struct arch *arch);

/* False for a place that the table has no room for. */
static inline bool step_key_make(uint32_t module, uint64_t file_offset, uint8_t site_mode,
                                 bool follows_call, struct step_key *key)
{
    *key = (struct step_key){(uint32_t)file_offset,
                             module << STEP_MODE_BITS | (uint32_t)site_mode << 1 | follows_call};
    return file_offset <= UINT32_MAX && module < 1U << (32 - SHAPE_BITS - STEP_MODE_BITS);
}

static inline uint32_t step_shape(struct plain_step step)
{
    return step.tag_and_shape & ((1U << SHAPE_BITS) - 1);
}

static inline size_t step_table_home(const struct step_table *table, struct step_key key)
{
    uint64_t hash = (key.file_offset + ((uint64_t)key.tag << 24)) * 0x9e3779b97f4a7c15U;
    return (size_t)(hash >> 32) & table->mask;
}

/* The step, or the empty slot where it belongs. */
static inline struct plain_step *step_table_find(const struct step_table *table,
                                                 struct step_key key)
{
    for (size_t at = step_table_home(table, key);; at++) {
        struct plain_step *step = &table->slots[at & table->mask];
        if ((step->file_offset == key.file_offset &&
             step->tag_and_shape >> SHAPE_BITS == key.tag) ||
            !step->site)
            return step;
    }
}
