/*
 * A symbolic CPU for code that has no unwind table. It runs from a pc to the function's return,
 * following only what happens to the stack pointer and to registers saved on the stack.
 */
#pragma once

#include "stream/arch.h"
#include "unwind/rule.h"

enum value_kind {
    VALUE_UNKNOWN,
    VALUE_CONSTANT,     /* offset */
    VALUE_SUM,          /* base + offset */
    VALUE_LOADED,       /* memory[base + offset] + addend */
    VALUE_LOADED_TWICE, /* memory[memory[base + offset] + addend] */
};

/* In terms of what register `base`, and memory, held at the start. */
struct value {
    uint8_t kind, base;
    int16_t addend;
    int32_t offset;
};

static inline bool value_is_saved(struct value value, unsigned base)
{
    return value.kind == VALUE_LOADED && value.base == base && !value.addend;
}

enum { MACHINE_STORE_LIMIT = 32 };

struct machine {
    uint64_t pc;
    bool is_thumb;
    uint8_t conditional_left; /* instructions in a Thumb IT block */
    struct value registers[UNWIND_REGISTER_COUNT];
    struct value sp_at_doubtful_call; /* the last that might not have returned */
    size_t store_count;
    struct {
        struct value address, value;
    } stores[MACHINE_STORE_LIMIT];
};

/* Its registers all hold what they held at the start. */
struct machine machine_start(uint64_t elf_addr, bool is_thumb);
/* to = from + offset; to = memory[base + offset]; memory[base + offset] = from. */
void machine_set(struct machine *machine, unsigned to, unsigned from, int64_t offset);
void machine_load(struct machine *machine, unsigned to, unsigned base, int64_t offset);
void machine_store(struct machine *machine, unsigned from, unsigned base, int64_t offset);
/* Large frames are made and undone with a constant in a register: to = left + sign * right. */
void machine_set_constant(struct machine *machine, unsigned to, int32_t constant);
void machine_add(struct machine *machine, unsigned to, unsigned left, unsigned right, int sign);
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
    bool is_system_call; /* through the vDSO of i686 */
    uint64_t target;     /* 0 for a call through a pointer */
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
