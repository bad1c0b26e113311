#include "unwind/arch.h"

static const struct unwind_arch *const methods_by_arch[ARCH_COUNT] = {
    [ARCH_X86_64] = &unwind_x86_64,   [ARCH_I686] = &unwind_i686,
    [ARCH_AARCH64] = &unwind_aarch64, [ARCH_ARMV7] = &unwind_armv7,
    [ARCH_RISCV64] = &unwind_riscv64,
};

const struct unwind_arch *unwind_arch_of(const struct arch *arch)
{
    return methods_by_arch[arch->id];
}
