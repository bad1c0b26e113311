#include "symbols/disassemble.h"

#include "base/reader.h"
#include "base/text.h"
#include "symbols/arm_data.h"
#include "symbols/objdump.h"
#include "symbols/x86_shape.h"

#include <capstone/capstone.h>
#include <inttypes.h>

/* What the encoding alone tells, so that an unknown instruction costs only itself. */
struct extent {
    size_t size;
    bool avoids_capstone;
};

static struct extent extent_x86(const struct code_block *block, struct bytes code)
{
    struct x86_shape shape = x86_shape_of(code, block->arch->word_size == 8);
    return (struct extent){MAX(shape.size, 1), shape.is_often_misread};
}

static struct extent extent_arm(const struct code_block *block, struct bytes code)
{
    struct reader reader = reader_of(code);
    return (struct extent){.size = block->is_thumb && reader_u16(&reader) < 0xe800 ? 2 : 4};
}

static struct extent extent_riscv(const struct code_block *block __attribute__((unused)),
                                  struct bytes code)
{
    return (struct extent){(*code.data & 3) == 3 ? 4 : 2, true};
}

static const struct disassembler {
    struct extent (*extent)(const struct code_block *block, struct bytes code);
    bool has_capstone;
    cs_arch arch;
    cs_mode mode;
} disassemblers[ARCH_COUNT] = {
    [ARCH_X86_64] = {extent_x86, true, CS_ARCH_X86, CS_MODE_64},
    [ARCH_I686] = {extent_x86, true, CS_ARCH_X86, CS_MODE_32},
    [ARCH_AARCH64] = {extent_arm, true, CS_ARCH_ARM64, CS_MODE_ARM},
    [ARCH_ARMV7] = {extent_arm, true, CS_ARCH_ARM, CS_MODE_ARM},
    [ARCH_RISCV64] = {extent_riscv},
};

struct decoding {
    const struct code_block *block;
    struct assembly *out;
    csh handle;
    cs_insn *instruction; /* NULL without Capstone */
    struct arm_data data;
};

void assembly_cleanup(struct assembly *assembly)
{
    vector_free(&assembly->lines);
    arena_cleanup(&assembly->texts);
    assembly->undecoded = 0;
}

static const char *bytes_text(const struct decoding *decoding, struct bytes code,
                              enum assembly_kind kind)
{
    struct arena *texts = &decoding->out->texts;
    struct reader reader = reader_of(code);
    bool is_wide_thumb = decoding->block->is_thumb && kind == LINE_UNDECODED && code.size == 4;
    if (disassemblers[decoding->block->arch->id].extent != extent_x86 && !is_wide_thumb &&
        (code.size == 2 || code.size == 4))
        return arena_printf(texts, "%s 0x%0*" PRIx64, code.size == 4 ? ".word" : ".short",
                            (int)code.size * 2, reader_uint(&reader, code.size));
    SCOPED(buffer) struct buffer text = {0};
    while (reader.left)
        buffer_printf(&text, "%s0x%02x", text.size ? ", " : ".byte ", reader_u8(&reader));
    return arena_text(texts, buffer_text(&text));
}

/* Pointer authentication and BTI start and end most functions; Capstone 4 calls them "hint". */
static const char *aarch64_hint_name(struct bytes code)
{
    static const char *const names[] = {
        [7] = "xpaclri",    [8] = "pacia1716", [10] = "pacib1716", [12] = "autia1716",
        [14] = "autib1716", [16] = "esb",      [17] = "psb csync", [18] = "tsb csync",
        [20] = "csdb",      [24] = "paciaz",   [25] = "paciasp",   [26] = "pacibz",
        [27] = "pacibsp",   [28] = "autiaz",   [29] = "autiasp",   [30] = "autibz",
        [31] = "autibsp",   [32] = "bti",      [34] = "bti c",     [36] = "bti j",
        [38] = "bti jc"};
    struct reader reader = reader_of(code);
    uint32_t word = reader_u32(&reader), number = word >> 5 & 0x7f;
    return (word & 0xfffff01f) == 0xd503201f && number < COUNT_OF(names) ? names[number] : NULL;
}

/* ARMv8 gave the encodings of coprocessors 8 to 13 to new vector instructions. */
static bool is_for_absent_coprocessor(const char *operands)
{
    unsigned long number = *operands == 'p' ? strtoul(operands + 1, NULL, 10) : 0;
    return number >= 8 && number <= 13;
}

static bool ask_capstone(struct decoding *decoding, struct bytes code, struct assembly_line *line)
{
    const struct code_block *block = decoding->block;
    if (block->arch->id == ARCH_AARCH64 && (line->text = aarch64_hint_name(code)))
        return true;
    cs_insn *found = decoding->instruction;
    uint64_t address = line->address;
    if (!found || !cs_disasm_iter(decoding->handle, &code.data, &code.size, &address, found))
        return false;
    if (block->arch->id == ARCH_ARMV7 && is_for_absent_coprocessor(found->op_str))
        return false;
    line->size = found->size;
    line->text = arena_printf(&decoding->out->texts, "%s%s%s", found->mnemonic,
                              *found->op_str ? " " : "", found->op_str);
    if (block->arch->id == ARCH_ARMV7)
        arm_data_note(&decoding->data, block, line->address, found->mnemonic, found->op_str);
    return true;
}

static struct assembly_line decode_line(struct decoding *decoding, size_t offset)
{
    const struct code_block *block = decoding->block;
    struct bytes code = {block->bytes.data + offset, block->bytes.size - offset};
    struct extent extent = disassemblers[block->arch->id].extent(block, code);
    struct assembly_line line = {.address = block->address + offset, .size = extent.size};
    size_t data_size = (size_t)map_get(&decoding->data.sizes, line.address);
    if (!data_size && extent.size == 4 && map_get(&decoding->data.sizes, line.address + 2))
        data_size = 2; /* padding */
    if (data_size) {
        line.kind = LINE_DATA;
        line.size = data_size;
    } else if (!extent.avoids_capstone && ask_capstone(decoding, code, &line)) {
        return line;
    } else {
        line.kind = LINE_UNDECODED;
        decoding->out->undecoded++;
    }
    code.size = line.size = MIN(line.size, code.size);
    line.text = bytes_text(decoding, code, line.kind);
    return line;
}

static void decode_block(struct decoding *decoding)
{
    const struct code_block *block = decoding->block;
    const struct disassembler *row = &disassemblers[block->arch->id];
    cs_mode mode = block->is_thumb && row->arch == CS_ARCH_ARM ? CS_MODE_THUMB : row->mode;
    bool is_open = row->has_capstone && cs_open(row->arch, mode, &decoding->handle) == CS_ERR_OK;
    decoding->instruction = is_open ? cs_malloc(decoding->handle) : NULL;
    for (size_t offset = 0; offset < block->bytes.size;
         offset += vector_last(&decoding->out->lines)->size)
        vector_push(&decoding->out->lines, decode_line(decoding, offset));
    if (is_open) {
        cs_free(decoding->instruction, 1);
        cs_close(&decoding->handle);
    }
}

static bool is_branch(const char *text)
{
    static const char *const branches[] = {"j", "b", "call", "cb", "tb", "loop", "xbegin"};
    static const char *const others[] = {"bt", "bi", "bf",  "bk",   "brk",
                                         "bs", "bz", "bex", "bclr", "blend"};
    bool result = false;
    FOR_EACH_IN_ARRAY (prefix, branches)
        result |= text_starts_with(text, *prefix);
    FOR_EACH_IN_ARRAY (prefix, others)
        result &= !text_starts_with(text, *prefix);
    return result;
}

/* A branch names its target last, as a bare number, in each syntax that we print. */
static void find_target(struct assembly_line *line)
{
    const char *last = line->text + strlen(line->text);
    while (last > line->text && !strchr(" ,#", last[-1]))
        last--;
    char *end;
    line->target = strtoull(last, &end, 0);
    line->has_target =
        is_branch(line->text) && last > line->text && end > last && !*end && *last != '-';
}

/* Appends to `out`. The block is all in one instruction set. */
static void add_block(const struct code_block *block, struct assembly *out)
{
    enum { PASS_LIMIT = 5 };
    struct decoding decoding = {.block = block, .out = out};
    size_t line_count = out->lines.count, undecoded = out->undecoded;
    decode_block(&decoding);
    for (int pass = 1; decoding.data.has_misread && pass < PASS_LIMIT; pass++) {
        arm_data_restart(&decoding.data);
        out->lines.count = line_count;
        out->undecoded = undecoded;
        decode_block(&decoding);
    }
    arm_data_cleanup(&decoding.data);
}

void disassemble(const struct code_block *block, struct assembly *out)
{
    enum { THUMB_BX_PC = 0x4778 };
    struct code_block rest = *block;
    struct reader reader = reader_of(block->bytes);
    /* A linker's stub for Thumb callers starts by changing to the ARM instruction set. */
    if (block->arch->id == ARCH_ARMV7 && (reader_u32(&reader) & 0xffff) == THUMB_BX_PC) {
        add_block(&(struct code_block){block->arch, true, block->address, {block->bytes.data, 4}},
                  out);
        rest = (struct code_block){block->arch, false, block->address + 4,
                                   reader_bytes(&reader, reader.left)};
    }
    add_block(&rest, out);
    if (out->undecoded)
        objdump_fill_gaps(block, out);
    FOR_EACH (line, &out->lines)
        find_target(line);
}
