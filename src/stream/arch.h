/* The instruction sets that a stream can carry, and a thread's registers by DWARF number. */
#pragma once

#include "base/memory.h"

/* Stored in streams and profiles: never renumber. */
enum arch_id {
    ARCH_UNKNOWN = 0,
    ARCH_X86_64 = 1,
    ARCH_I686 = 2,
    ARCH_AARCH64 = 3,
    ARCH_ARMV7 = 4,
    ARCH_RISCV64 = 5,
    ARCH_COUNT
};

enum { REGISTER_LIMIT = 64 };

#define REGISTER_BIT(number) (UINT64_C(1) << (number))

struct arch {
    enum arch_id id;
    const char *name;
    uint16_t elf_machine;
    uint8_t word_size;
    uint8_t sp_register;
    uint8_t result_register;       /* of a system call */
    uint64_t unfiltered_registers; /* the frame and link registers */
    bool signs_pointers;           /* a return address may carry a signature in its top bits */
};

/* A register outside `present` is unknown, which is not the same as zero. */
struct registers {
    uint64_t pc;
    uint64_t present;
    uint64_t values[REGISTER_LIMIT];
};

static inline void registers_set(struct registers *registers, unsigned number, uint64_t value)
{
    registers->present |= REGISTER_BIT(number);
    registers->values[number] = value;
}

/* NULL for an id that this version does not know. */
const struct arch *arch_by_id(uint64_t id);
const struct arch *arch_by_elf(uint16_t elf_machine, size_t word_size);
/* From what `uname -m` prints; NULL if no collector can run there. */
const struct arch *arch_by_machine(const char *machine);
