#include "collector/registers.h"

#if defined(__x86_64__)
#define NATIVE_ARCH ARCH_X86_64
#elif defined(__i386__)
#define NATIVE_ARCH ARCH_I686
#elif defined(__aarch64__)
#define NATIVE_ARCH ARCH_AARCH64
#elif defined(__arm__)
#define NATIVE_ARCH ARCH_ARMV7
#elif defined(__riscv) && __riscv_xlen == 64
#define NATIVE_ARCH ARCH_RISCV64
#else
#error "Sonde has no collector for this architecture"
#endif

enum { PC = -1, NONE = -2, SLOT_LIMIT = 34 };

/* The DWARF number of the register in each slot that the kernel fills. */
struct register_order {
    enum arch_id arch;
    size_t count;
    int8_t numbers[SLOT_LIMIT];
};

#define FIRST_15 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14
#define FROM_15_TO_31 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31

/* arch/ARCH/include/uapi/asm/perf_regs.h. A 32-bit thread uses the first slots of a 64-bit kernel.
 */
static const struct {
    uint64_t mask;
    struct register_order wide, narrow;
} perf_layouts[ARCH_COUNT] = {
    [ARCH_X86_64] = {0xff01ff,
                     {ARCH_X86_64, 17, {0, 3, 2, 1, 4, 5, 6, 7, PC, 8, 9, 10, 11, 12, 13, 14, 15}},
                     {ARCH_I686, 9, {0, 3, 1, 2, 6, 7, 5, 4, PC}}},
    [ARCH_I686] = {0x1ff, {0}, {ARCH_I686, 9, {0, 3, 1, 2, 6, 7, 5, 4, PC}}},
    [ARCH_AARCH64] = {0x1ffffffff,
                      {ARCH_AARCH64, 33, {FIRST_15, FROM_15_TO_31, PC}},
                      {ARCH_ARMV7, 16, {FIRST_15, PC}}},
    [ARCH_ARMV7] = {0xffff, {0}, {ARCH_ARMV7, 16, {FIRST_15, PC}}},
    [ARCH_RISCV64] = {0xffffffff,
                      {ARCH_RISCV64,
                       32,
                       {PC, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, FROM_15_TO_31}},
                      {0}},
};

const struct arch *native_arch(void)
{
    return arch_by_id(NATIVE_ARCH);
}

uint64_t perf_register_mask(void)
{
    return perf_layouts[NATIVE_ARCH].mask;
}

static const struct arch *read_in_order(struct reader slots, size_t slot_size,
                                        const struct register_order *order, struct registers *out)
{
    const struct arch *arch = arch_by_id(order->arch);
    if (!arch)
        return NULL;
    out->present = 0;
    for (size_t slot = 0; slot < order->count; slot++) {
        uint64_t value = reader_uint(&slots, slot_size);
        if (arch->word_size == 4)
            value = (uint32_t)value;
        if (order->numbers[slot] == PC)
            out->pc = value;
        else if (order->numbers[slot] != NONE)
            registers_set(out, (unsigned)order->numbers[slot], value);
    }
    return slots.failed ? NULL : arch;
}

const struct arch *perf_registers_read(struct reader *sample, bool is_32_bit, struct registers *out)
{
    uint64_t size = (uint64_t)__builtin_popcountll(perf_register_mask()) * 8;
    return read_in_order(
        reader_of(reader_bytes(sample, size)), 8,
        is_32_bit ? &perf_layouts[NATIVE_ARCH].narrow : &perf_layouts[NATIVE_ARCH].wide, out);
}
