#include "unwind/exidx.h"

enum { ARM_SP = 13, ARM_LR = 14, ARM_PC = 15, OFFSET_LIMIT = 1 << 28 };

static uint32_t word_at(struct section section, uint64_t elf_addr)
{
    struct reader reader = reader_at(section.bytes, elf_addr - section.elf_addr);
    return reader_u32(&reader);
}

static uint64_t entry_addr(const struct exidx *exidx, size_t entry)
{
    return exidx->index.elf_addr + entry * EXIDX_ENTRY_SIZE;
}

static size_t count_entries_up_to(const struct exidx *exidx, uint64_t elf_addr)
{
    size_t low = 0, high = exidx->index.bytes.size / EXIDX_ENTRY_SIZE;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        uint64_t place = entry_addr(exidx, middle);
        if ((exidx_target(place, word_at(exidx->index, place)) & ~UINT64_C(1)) <= elf_addr)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void add_opcodes(struct buffer *opcodes, uint32_t word, unsigned count)
{
    while (count--)
        buffer_u8(opcodes, (uint8_t)(word >> count * 8));
}

static bool gather_opcodes(const struct exidx *exidx, uint64_t place, struct buffer *opcodes)
{
    uint32_t word = word_at(exidx->index, place);
    if (word == EXIDX_CANNOT_UNWIND)
        return false;
    struct reader more = {0};
    uint32_t more_words = 0;
    if (!(word >> 31)) {
        more = reader_at(exidx->extra.bytes, exidx_target(place, word) - exidx->extra.elf_addr);
        word = reader_u32(&more);
    }
    if (!(word >> 31)) { /* a personality routine; GCC's and LLVM's lay their data out like this */
        word = reader_u32(&more);
        more_words = word >> 24;
        add_opcodes(opcodes, word, 3);
    } else if (word >> 24 == 0x80) {
        add_opcodes(opcodes, word, 3);
    } else if (word >> 24 <= 0x82) {
        more_words = word >> 16 & 0xff;
        add_opcodes(opcodes, word, 2);
    } else {
        return false;
    }
    while (more_words--)
        add_opcodes(opcodes, reader_u32(&more), 4);
    return !more.failed;
}

/* The virtual stack pointer is base + offset; `saved` has the offset that each register came from.
 */
struct virtual_frame {
    uint8_t base;
    int32_t offset;
    uint32_t popped;
    int32_t saved[16];
};

static void pop(struct virtual_frame *frame, uint32_t registers)
{
    for (unsigned number = 0; number < 16; number++) {
        if (registers >> number & 1) {
            frame->saved[number] = frame->offset;
            frame->offset += 4;
        }
    }
    frame->popped |= registers;
}

/* Floating-point and coprocessor registers only take room. Returns it, or -1 for a spare opcode. */
static int32_t skipped_size(uint8_t opcode, struct reader *opcodes)
{
    if (opcode == 0xb2)
        return 0x204 + (int32_t)(reader_varint(opcodes) & 0xffffff) * 4;
    if (opcode == 0xb3 || opcode == 0xc6 || opcode == 0xc8 || opcode == 0xc9)
        return ((reader_u8(opcodes) & 15) + 1) * 8 + (opcode == 0xb3 ? 4 : 0);
    if (opcode == 0xc7)
        return __builtin_popcount(reader_u8(opcodes) & 15U) * 4;
    if ((opcode & 0xf8) == 0xb8 || (opcode & 0xf8) == 0xc0 || (opcode & 0xf8) == 0xd0)
        return ((opcode & 7) + 1) * 8 + ((opcode & 0xf8) == 0xb8 ? 4 : 0);
    return -1;
}

static bool run_opcode(struct virtual_frame *frame, uint8_t opcode, struct reader *opcodes)
{
    if (opcode < 0x80) {
        frame->offset += ((opcode & 0x3f) * 4 + 4) * (opcode < 0x40 ? 1 : -1);
    } else if (opcode < 0x90) {
        uint32_t registers = ((opcode & 15U) << 8 | reader_u8(opcodes)) << 4;
        pop(frame, registers);
        return registers != 0; /* none means "refuse to unwind" */
    } else if (opcode < 0xa0) {
        frame->base = opcode & 15;
        frame->offset = 0;
        return !frame->popped;
    } else if (opcode < 0xb0) {
        pop(frame, ((2U << (opcode & 7)) - 1) << 4 | (opcode & 8 ? 1U << ARM_LR : 0));
    } else if (opcode == 0xb1) {
        pop(frame, reader_u8(opcodes) & 15U);
    } else {
        int32_t size = skipped_size(opcode, opcodes);
        frame->offset += size;
        return size >= 0;
    }
    return true;
}

bool exidx_rule(const struct exidx *exidx, uint64_t elf_addr, struct rule_draft *draft)
{
    enum { FINISH = 0xb0 };
    size_t count = count_entries_up_to(exidx, elf_addr);
    SCOPED(buffer) struct buffer bytes = {0};
    if (!count || !gather_opcodes(exidx, entry_addr(exidx, count - 1) + 4, &bytes))
        return false;
    struct virtual_frame frame = {.base = ARM_SP};
    struct reader opcodes = reader_of(buffer_bytes(&bytes));
    for (uint8_t opcode; opcodes.left && (opcode = reader_u8(&opcodes)) != FINISH;)
        if (!run_opcode(&frame, opcode, &opcodes) || opcodes.failed ||
            abs(frame.offset) > OFFSET_LIMIT)
            return false;
    bool pops_pc = frame.popped >> ARM_PC & 1;
    draft->rule = (struct rule){.kind = RULE_STEP,
                                .is_signal_frame = pops_pc && frame.popped >> ARM_SP & 1,
                                .cfa_register = frame.base,
                                .cfa_offset = frame.offset,
                                .return_register = pops_pc ? ARM_PC : ARM_LR};
    for (unsigned number = 0; number < 16; number++)
        if (frame.popped >> number & 1)
            rule_draft_saved_at(draft, number, frame.saved[number] - frame.offset);
    return true;
}
