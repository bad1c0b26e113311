#include "symbols/disassemble.h"

#include "base/reader.h"
#include "os/file.h"
#include "os/process.h"
#include "os/user.h"

#include <capstone/capstone.h>
#include <inttypes.h>

static const struct disassembler {
    bool has_capstone;
    cs_arch arch;
    cs_mode mode;
    size_t unit; /* the shortest instruction */
    const char *triple, *machine, *options;
} disassemblers[ARCH_COUNT] = {
    [ARCH_X86_64] = {true, CS_ARCH_X86, CS_MODE_64, 1, "x86_64-linux-gnu", "i386:x86-64", "intel"},
    [ARCH_I686] = {true, CS_ARCH_X86, CS_MODE_32, 1, "i686-linux-gnu", "i386", "intel"},
    [ARCH_AARCH64] = {true, CS_ARCH_ARM64, CS_MODE_ARM, 4, "aarch64-linux-gnu", "aarch64",
                      "aliases"},
    [ARCH_ARMV7] = {true, CS_ARCH_ARM, CS_MODE_ARM, 2, "arm-linux-gnueabihf", "arm",
                    "reg-names-std"},
    [ARCH_RISCV64] = {false, 0, 0, 2, "riscv64-linux-gnu", "riscv:rv64", "priv-spec=1.11"},
};

void assembly_cleanup(struct assembly *assembly)
{
    vector_free(&assembly->lines);
    arena_cleanup(&assembly->texts);
    assembly->undecoded = 0;
}

static void add_data_line(struct assembly *out, const struct code_block *block, size_t offset,
                          size_t size)
{
    struct reader reader = reader_at(block->bytes, offset);
    const char *directive = size == 4 ? ".word" : size == 2 ? ".short" : ".byte";
    vector_push(&out->lines, (struct assembly_line){
                                 .address = block->address + offset,
                                 .size = size,
                                 .text = arena_printf(&out->texts, "%s 0x%0*" PRIx64, directive,
                                                      (int)size * 2, reader_uint(&reader, size))});
}

/* A branch names its target last, as a bare number, in each syntax that we print. */
static void find_target(struct assembly_line *line)
{
    static const char *const branches[] = {"j", "b", "call", "cb", "tb", "loop", "notrack j"};
    static const char *const others[] = {"bt", "bic",   "bf",  "bk", "brk",
                                         "bs", "blend", "bex", "bz"};
    bool is_branch = false;
    FOR_EACH_IN_ARRAY (prefix, branches)
        is_branch |= text_starts_with(line->text, *prefix);
    FOR_EACH_IN_ARRAY (prefix, others)
        is_branch &= !text_starts_with(line->text, *prefix);
    const char *last = line->text + strlen(line->text);
    while (last > line->text && !strchr(" ,#", last[-1]))
        last--;
    char *end;
    line->target = strtoull(last, &end, 0);
    line->has_target = is_branch && last > line->text && end > last && !*end && *last != '-';
}

/* 32-bit Arm keeps constants among its code; reading them as instructions would lose the thread. */
static void note_literal(const cs_insn *instruction, bool is_thumb, struct map *literals)
{
    const char *operand = strstr(instruction->op_str, "[pc, #");
    bool is_vector = text_starts_with(instruction->mnemonic, "vldr");
    if (!operand || !(is_vector || text_starts_with(instruction->mnemonic, "ldr")))
        return;
    uint64_t address = ((instruction->address + (is_thumb ? 4 : 8)) & ~UINT64_C(3)) +
                       (uint64_t)strtoll(operand + 6, NULL, 0);
    map_put(literals, address, 1);
    if (is_vector ? *instruction->op_str == 'd' : instruction->mnemonic[3] == 'd')
        map_put(literals, address + 4, 1);
}

static void run_capstone(const struct code_block *block, const struct disassembler *row,
                         struct assembly *out)
{
    csh handle = 0;
    bool is_open =
        row->has_capstone &&
        cs_open(row->arch, block->is_thumb ? CS_MODE_THUMB : row->mode, &handle) == CS_ERR_OK;
    cs_insn *instruction = is_open ? cs_malloc(handle) : NULL;
    SCOPED(map) struct map literals = {0};
    size_t unit = block->arch->id == ARCH_ARMV7 && !block->is_thumb ? 4 : row->unit;
    for (size_t offset = 0; offset < block->bytes.size; offset += vector_last(&out->lines)->size) {
        const uint8_t *code = block->bytes.data + offset;
        size_t left = block->bytes.size - offset;
        uint64_t address = block->address + offset;
        if (map_get(&literals, address) && left >= 4) {
            add_data_line(out, block, offset, 4);
        } else if (instruction && cs_disasm_iter(handle, &code, &left, &address, instruction)) {
            struct assembly_line line = {.address = instruction->address,
                                         .size = instruction->size};
            line.text = arena_printf(&out->texts, "%s%s%s", instruction->mnemonic,
                                     *instruction->op_str ? " " : "", instruction->op_str);
            find_target(&line);
            vector_push(&out->lines, line);
            if (block->arch->id == ARCH_ARMV7)
                note_literal(instruction, block->is_thumb, &literals);
        } else {
            add_data_line(out, block, offset, left < unit ? 1 : unit);
            out->undecoded++;
        }
    }
    if (is_open) {
        cs_free(instruction, 1);
        cs_close(&handle);
    }
}

/* "   address:\tmnemonic\toperands" */
static void parse_objdump_line(char *text, const struct code_block *block, struct assembly *out)
{
    char *rest;
    uint64_t address = strtoull(text, &rest, 16);
    if (!text_starts_with(rest, ":\t") || address - block->address >= block->bytes.size ||
        (out->lines.count ? address <= vector_last(&out->lines)->address
                          : address != block->address))
        return;
    SCOPED(string_list) string_list words = {0};
    string_list_split(&words, rest + 2, " \t");
    SCOPED(heap) char *joined = string_list_join(&words, " ");
    struct assembly_line line = {.address = address,
                                 .size = (size_t)(block->address + block->bytes.size - address),
                                 .text = arena_text(&out->texts, joined)};
    find_target(&line);
    if (out->lines.count)
        vector_last(&out->lines)->size -= line.size;
    vector_push(&out->lines, line);
}

static bool run_objdump(const struct code_block *block, const struct disassembler *row,
                        const char *program, struct assembly *out)
{
    SCOPED(heap) char *directory = NULL;
    SCOPED(draft) struct draft file = {0};
    if (!succeeded(user_cache_directory("files", &directory)) ||
        !succeeded(draft_open(&file, directory)) || !succeeded(draft_write(&file, block->bytes)))
        return false;
    SCOPED(heap) char *start = xasprintf("--adjust-vma=0x%" PRIx64, block->address);
    const char *const arguments[] = {program,
                                     "-D",
                                     "-z",
                                     "-b",
                                     "binary",
                                     "-m",
                                     row->machine,
                                     "-M",
                                     block->is_thumb ? "force-thumb" : row->options,
                                     "--no-show-raw-insn",
                                     start,
                                     file.path,
                                     NULL};
    SCOPED(buffer) struct buffer output = {0};
    if (!succeeded(process_output((char *const *)arguments, &output)))
        return false;
    for (char *rest = buffer_text(&output), *line; (line = strsep(&rest, "\n"));)
        parse_objdump_line(line, block, out);
    return out->lines.count > 0;
}

void disassemble(const struct code_block *block, struct assembly *out)
{
    const struct disassembler *row = &disassemblers[block->arch->id];
    run_capstone(block, row, out);
    if (!out->undecoded)
        return;
    SCOPED(heap) char *cross = xasprintf("%s-objdump", row->triple);
    struct assembly better = {0};
    if (run_objdump(block, row, cross, &better) || run_objdump(block, row, "objdump", &better)) {
        assembly_cleanup(out);
        *out = better;
    }
}
