/*
 * A symbolic CPU for code that has no unwind table. It runs from a pc to the function's return,
 * following only what happens to the stack pointer and to registers saved on the stack.
 */
#pragma once

#include "stream/arch.h"
#include "unwind/rule.h"

enum value_kind { VALUE_UNKNOWN, VALUE_SUM, VALUE_LOADED };

/* What register `base` held at the start, plus the offset; or the word stored there at the start.
 */
struct value {
    uint8_t kind, base;
    int32_t offset;
};

enum { MACHINE_STORE_LIMIT = 32 };

struct machine {
    uint64_t pc;
    bool is_thumb;
    uint8_t conditional_left; /* instructions in a Thumb IT block */
    struct value registers[UNWIND_REGISTER_COUNT];
    size_t store_count;
    struct {
        struct value address, value;
    } stores[MACHINE_STORE_LIMIT];
};

/* to = from + offset; to = memory[base + offset]; memory[base + offset] = from. */
void machine_set(struct machine *machine, unsigned to, unsigned from, int64_t offset);
void machine_load(struct machine *machine, unsigned to, unsigned base, int64_t offset);
void machine_store(struct machine *machine, unsigned from, unsigned base, int64_t offset);
void machine_forget(struct machine *machine, unsigned number);

enum flow {
    FLOW_NEXT,
    FLOW_JUMP,
    FLOW_CALL,
    FLOW_RETURN,    /* to the address in SAVED_PC_REGISTER */
    FLOW_TAIL_CALL, /* to a function that cannot be followed */
    FLOW_TRAP,      /* nothing runs after it */
    FLOW_LOST,      /* a computed jump, or bytes that do not decode */
};

struct instruction {
    size_t size;
    enum flow flow;
    bool is_conditional;
    uint64_t target;
};

static inline int32_t sign_extend32(uint32_t value, unsigned bits)
{
    return (int32_t)(value << (32 - bits)) >> (32 - bits);
}

/* `count` bits from bit `first` up. */
static inline uint32_t bits_of(uint32_t word, unsigned first, unsigned count)
{
    return word >> first & ((1U << count) - 1);
}
