#include "stream/arch.h"

#include "base/text.h"

static const struct arch arches[ARCH_COUNT] = {
    [ARCH_X86_64] = {ARCH_X86_64, "x86_64", 62, 8, 7, 0, REGISTER_BIT(6), false},
    [ARCH_I686] = {ARCH_I686, "i686", 3, 4, 4, 0, REGISTER_BIT(5), false},
    [ARCH_AARCH64] = {ARCH_AARCH64, "aarch64", 183, 8, 31, 0, REGISTER_BIT(29) | REGISTER_BIT(30),
                      true},
    /* Thumb code keeps its frame in r7, ARM code in r11. */
    [ARCH_ARMV7] = {ARCH_ARMV7, "armv7", 40, 4, 13, 0,
                    REGISTER_BIT(7) | REGISTER_BIT(11) | REGISTER_BIT(14), false},
    [ARCH_RISCV64] = {ARCH_RISCV64, "riscv64", 243, 8, 2, 10, REGISTER_BIT(1) | REGISTER_BIT(8),
                      false},
};

const struct arch *arch_by_id(uint64_t id)
{
    return id > ARCH_UNKNOWN && id < ARCH_COUNT ? &arches[id] : NULL;
}

const struct arch *arch_by_elf(uint16_t elf_machine, size_t word_size)
{
    FOR_EACH_IN_ARRAY (arch, arches)
        if (arch->elf_machine == elf_machine && arch->word_size == word_size)
            return arch;
    return NULL;
}

const struct arch *arch_by_machine(const char *machine)
{
    /* An arm64 kernel calls itself armv8l to a 32-bit login. */
    static const struct {
        const char *machine;
        enum arch_id id;
    } machines[] = {
        {"x86_64", ARCH_X86_64},   {"amd64", ARCH_X86_64},    {"i686", ARCH_I686},
        {"i386", ARCH_I686},       {"aarch64", ARCH_AARCH64}, {"arm64", ARCH_AARCH64},
        {"armv8l", ARCH_AARCH64},  {"armv7l", ARCH_ARMV7},    {"armv7", ARCH_ARMV7},
        {"riscv64", ARCH_RISCV64},
    };
    FOR_EACH_IN_ARRAY (row, machines)
        if (text_equal(row->machine, machine))
            return &arches[row->id];
    return NULL;
}
