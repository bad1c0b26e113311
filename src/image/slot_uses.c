#include "image/slot_uses.h"

#include "base/hash.h"

static void add_use(struct slot_search *search, uint64_t elf_addr, uint64_t slot)
{
    if (slot - search->got.elf_addr < search->got.bytes.size)
        vector_push(&search->uses, (struct slot_use){elf_addr, slot});
}

static uint32_t word_at(struct section code, uint64_t offset)
{
    struct reader reader = reader_at(code.bytes, offset);
    return reader_u32(&reader);
}

static uint64_t sign_extend(uint32_t value, unsigned bits)
{
    return (uint64_t)((int32_t)(value << (32 - bits)) >> (32 - bits));
}

enum { X86_LOAD = 0x8b, X86_INDIRECT = 0xff, X86_CALL = 2, X86_JUMP = 4, X86_NO_BASE = 0x05 };

/* The operand byte of a load, a call or a jump at this offset; else 0. */
static uint8_t x86_operand(struct section code, size_t offset)
{
    uint8_t opcode = code.bytes.data[offset], operand = code.bytes.data[offset + 1];
    unsigned operation = operand >> 3 & 7;
    return opcode == X86_LOAD ||
                   (opcode == X86_INDIRECT && (operation == X86_CALL || operation == X86_JUMP))
               ? operand
               : 0;
}

/* Compilers turn this into SSE2 or NEON. */
typedef uint8_t byte_row __attribute__((vector_size(16)));

/* Of sixteen offsets, those that may have a load, a call or a jump that is relative to the pc. */
static void x86_64_match_row(const uint8_t *code, uint64_t halves[2])
{
    byte_row opcodes, operands;
    memcpy(&opcodes, code, sizeof opcodes);
    memcpy(&operands, code + 1, sizeof operands);
    __auto_type matches = ((opcodes == X86_LOAD) | (opcodes == X86_INDIRECT)) &
                          ((operands & 0xc7) == X86_NO_BASE) & 1;
    memcpy(halves, &matches, sizeof matches);
}

static void try_x86_64(struct slot_search *search, struct section code, size_t offset)
{
    if (offset + 6 <= code.bytes.size && (x86_operand(code, offset) & 0xc7) == X86_NO_BASE)
        add_use(search, code.elf_addr + offset,
                code.elf_addr + offset + 6 + sign_extend(word_at(code, offset + 2), 32));
}

static void find_x86_64(struct slot_search *search, struct section code)
{
    size_t row = 0;
    for (; row + sizeof(byte_row) < code.bytes.size; row += sizeof(byte_row)) {
        uint64_t halves[2];
        __builtin_prefetch(code.bytes.data + MIN(row + 512, code.bytes.size));
        x86_64_match_row(code.bytes.data + row, halves);
        for (size_t half = 0; halves[0] | halves[1] && half < 2; half++)
            for (uint64_t left = halves[half]; left; left &= left - 1)
                try_x86_64(search, code, row + half * 8 + (size_t)__builtin_ctzll(left) / 8);
    }
    for (; row < code.bytes.size; row++)
        try_x86_64(search, code, row);
}

/*
 * Any register may hold the table's address. A slot's offset always takes four bytes, which that
 * of a method in a class's table does only if it is large and positive.
 */
static void find_i686(struct slot_search *search, struct section code)
{
    for (size_t offset = 0; offset + 6 <= code.bytes.size; offset++) {
        uint8_t operand = x86_operand(code, offset), base = operand & 7;
        int32_t number = (int32_t)word_at(code, offset + 2);
        bool is_branch = code.bytes.data[offset] == X86_INDIRECT;
        /* A local variable's offset from ebp is negative too. */
        bool may_be_local = base == 5 && number < INT8_MIN;
        if ((operand & 0xc7) == X86_NO_BASE)
            add_use(search, code.elf_addr + offset, (uint32_t)number);
        else if (is_branch && operand >> 6 == 2 && base != 4 && number <= INT8_MAX && !may_be_local)
            add_use(search, code.elf_addr + offset,
                    (uint32_t)(search->got_base + (uint32_t)number));
    }
}

static bool aarch64_is_branch(uint32_t word)
{
    return (word >> 26 & 7) == 5 && word >> 24 != 0xd5;
}

/* Where paths join, a register's value is no longer known. */
static void aarch64_note_joins(struct section code, struct map *joins)
{
    for (size_t offset = 0; offset + 4 <= code.bytes.size; offset += 4) {
        uint32_t word = word_at(code, offset);
        if (word >> 26 == 5)
            map_put(joins, offset + 4 * sign_extend(word, 26), true);
        else if (word >> 24 == 0x54 || (word >> 25 & 0x3f) == 0x1a)
            map_put(joins, offset + 4 * sign_extend(word >> 5, 19), true);
        else if ((word >> 25 & 0x3f) == 0x1b)
            map_put(joins, offset + 4 * sign_extend(word >> 5, 14), true);
    }
}

/* adrp xN, page; ldr xM, [xN, offset]; blr xM, with other instructions between them. */
static void find_aarch64(struct slot_search *search, struct section code)
{
    enum { LOAD = 0xf9400000, BRANCH_TO_REGISTER = 0xd61f0000 };
    SCOPED(map) struct map joins = {0};
    aarch64_note_joins(code, &joins);
    struct {
        uint64_t page, slot;
    } known[32] = {0}, written;
    for (size_t offset = 0; offset + 4 <= code.bytes.size; offset += 4) {
        if (map_get(&joins, offset))
            memset(known, 0, sizeof known);
        uint32_t word = word_at(code, offset), source = word >> 5 & 31;
        uint64_t elf_addr = code.elf_addr + offset;
        written.page = written.slot = 0;
        if ((word & 0x9f000000) == 0x90000000) {
            written.page = (elf_addr & ~UINT64_C(0xfff)) +
                           (sign_extend((word >> 5) << 2 | (word >> 29 & 3), 21) << 12);
        } else if ((word & 0xffc00000) == LOAD && known[source].page) {
            written.slot = known[source].page + (uint64_t)(word >> 10 & 0xfff) * 8;
            add_use(search, elf_addr, written.slot);
        } else if ((word & 0xffdffc1f) == BRANCH_TO_REGISTER && known[source].slot) {
            add_use(search, elf_addr, known[source].slot);
        } else if ((word & 0x3a400000) == 0x28400000) { /* ldp writes a second register */
            known[word >> 10 & 31] = written;
        }
        known[word & 31] = written;
        if (aarch64_is_branch(word))
            memset(known, 0, sizeof known);
    }
}

/* auipc rN, high; ld rM, low(rN) */
static void find_riscv64(struct slot_search *search, struct section code)
{
    for (size_t offset = 0; offset + 8 <= code.bytes.size;
         offset += (code.bytes.data[offset] & 3) == 3 ? 4 : 2) {
        uint32_t high = word_at(code, offset), load = word_at(code, offset + 4);
        if ((high & 0x7f) == 0x17 && (load & 0x707f) == 0x3003 &&
            (load >> 15 & 31) == (high >> 7 & 31))
            add_use(search, code.elf_addr + offset + 4,
                    code.elf_addr + offset + sign_extend(high & 0xfffff000, 32) +
                        sign_extend(load >> 20, 12));
    }
}

void slot_uses_find(struct slot_search *search, const struct arch *arch, struct section code)
{
    /* Compilers for 32-bit Arm call through stubs whatever they are told. */
    static void (*const finders[ARCH_COUNT])(struct slot_search *, struct section) = {
        [ARCH_X86_64] = find_x86_64,
        [ARCH_I686] = find_i686,
        [ARCH_AARCH64] = find_aarch64,
        [ARCH_RISCV64] = find_riscv64,
    };
    if (finders[arch->id] && search->got.bytes.size)
        finders[arch->id](search, code);
}
