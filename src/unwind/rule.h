/* How to get from one frame to its caller, whichever table or reading of the code said so. */
#pragma once

#include "base/arena.h"

#include <elfutils/libdw.h>

/* DWARF numbers 0 to 31, and one more for a pc that a signal frame has saved. */
enum { SAVED_PC_REGISTER = 32, UNWIND_REGISTER_COUNT = 33 };

struct expression {
    const Dwarf_Op *operations;
    size_t count;
};

static inline const struct expression *expression_keep(struct arena *arena,
                                                       const Dwarf_Op *operations, size_t count)
{
    struct expression *expression = arena_alloc(arena, sizeof *expression);
    expression->operations = memcpy(arena_alloc(arena, count * sizeof *operations), operations,
                                    count * sizeof *operations);
    expression->count = count;
    return expression;
}

enum restore_kind {
    RESTORE_AT_OFFSET, /* from the canonical frame address, the CFA */
    RESTORE_IS_OFFSET,
    RESTORE_FROM_REGISTER,
    RESTORE_AT_EXPRESSION,
    RESTORE_IS_EXPRESSION,
};

/* A register that no restore names keeps its value; the stack pointer becomes the CFA. */
struct restore {
    uint8_t number, kind;
    int32_t operand; /* an offset, or a register's number */
    const struct expression *expression;
};

enum rule_kind { RULE_NONE, RULE_NO_BINARY, RULE_OUTERMOST, RULE_STEP };

struct rule {
    uint8_t kind;
    bool is_signal_frame; /* the caller was interrupted at its pc, and made no call */
    bool is_guess;        /* no table vouches for it */
    bool splits_thread;   /* a thread whose system call gave 0 here is new, and has no caller */
    bool sp_is_too_low;   /* an arm64 frame record does not say where its frame ends */
    uint8_t cfa_register, return_register, restore_count;
    int32_t cfa_offset;
    const struct expression *cfa_expression; /* if set, it replaces register and offset */
    const struct restore *restores;
};

struct rule_draft {
    struct rule rule;
    struct restore restores[UNWIND_REGISTER_COUNT];
};

static inline void rule_draft_add(struct rule_draft *draft, struct restore restore)
{
    if (draft->rule.restore_count < UNWIND_REGISTER_COUNT)
        draft->restores[draft->rule.restore_count++] = restore;
}

static inline void rule_draft_saved_at(struct rule_draft *draft, unsigned number, int32_t offset)
{
    rule_draft_add(draft, (struct restore){(uint8_t)number, RESTORE_AT_OFFSET, offset, NULL});
}
