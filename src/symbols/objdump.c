#include "symbols/objdump.h"

#include "os/file.h"
#include "os/process.h"
#include "os/user.h"

#include <inttypes.h>

static const struct dialect {
    const char *program, *machine, *options;
    const char *comment; /* how a remark starts that only repeats an operand */
    uint8_t filler;      /* repeated, it makes instructions of the shortest size */
} dialects[ARCH_COUNT] = {
    [ARCH_X86_64] = {"x86_64-linux-gnu-objdump", "i386:x86-64", "intel", " #", 0x90},
    [ARCH_I686] = {"i686-linux-gnu-objdump", "i386", "intel", " #", 0x90},
    [ARCH_AARCH64] = {"aarch64-linux-gnu-objdump", "aarch64", "aliases", " //", 0},
    [ARCH_ARMV7] = {"arm-linux-gnueabihf-objdump", "arm", "reg-names-std", " @", 0},
    /* Its remarks hold the addresses that take two instructions to compute. */
    [ARCH_RISCV64] = {"riscv64-linux-gnu-objdump", "riscv:rv64", "priv-spec=1.11", NULL, 0},
};

const char *objdump_program(const struct arch *arch)
{
    return dialects[arch->id].program;
}

/* Everything else is blanked, so that data cannot put objdump out of step. */
static struct error *write_gaps(const struct code_block *block, const struct assembly *assembly,
                                struct draft *file)
{
    SCOPED(buffer) struct buffer code = {0};
    buffer_append(&code, block->bytes);
    FOR_EACH (line, &assembly->lines)
        if (line->kind != LINE_UNDECODED)
            memset(code.data + (line->address - block->address), dialects[block->arch->id].filler,
                   line->size);
    SCOPED(heap) char *directory = NULL;
    TRY(user_cache_directory("files", &directory));
    TRY(draft_open(file, directory));
    return draft_write(file, buffer_bytes(&code));
}

static bool run(const char *program, const struct code_block *block, const char *path,
                struct buffer *output)
{
    const struct dialect *dialect = &dialects[block->arch->id];
    SCOPED(heap) char *start = xasprintf("--adjust-vma=0x%" PRIx64, block->address);
    const char *options = block->is_thumb ? "reg-names-std,force-thumb" : dialect->options;
    const char *const arguments[] = {
        program, "-Dz", "-bbinary", "-m", dialect->machine, "-M", options, "--no-show-raw-insn",
        start,   path,  NULL};
    output->size = 0;
    return succeeded(process_output((char *const *)arguments, output));
}

/* From the "   address:\ttext" of each line. */
static void index_lines(char *output, struct map *texts)
{
    for (char *line, *rest; (line = strsep(&output, "\n"));) {
        uint64_t address = strtoull(line, &rest, 16);
        if (rest > line && text_starts_with(rest, ":\t"))
            map_put_pointer(texts, address, rest + 2);
    }
}

static void fill_gap(struct assembly *assembly, struct assembly_line *line, const char *text,
                     const struct dialect *dialect)
{
    SCOPED(string_list) string_list words = {0};
    string_list_split(&words, text, " \t");
    SCOPED(heap) char *joined = string_list_join(&words, " ");
    if (!*joined || *joined == '.' || strstr(joined, "(bad)") || strstr(joined, "<UNDEFINED>") ||
        strstr(joined, "out of bounds"))
        return;
    char *comment = dialect->comment ? strstr(joined, dialect->comment) : NULL;
    if (comment)
        *comment = '\0';
    line->text = arena_text(&assembly->texts, joined);
    line->kind = LINE_INSTRUCTION;
    assembly->undecoded--;
}

void objdump_fill_gaps(const struct code_block *block, struct assembly *assembly)
{
    const struct dialect *dialect = &dialects[block->arch->id];
    SCOPED(draft) struct draft file = {0};
    SCOPED(buffer) struct buffer output = {0};
    if (!succeeded(write_gaps(block, assembly, &file)) ||
        !(run(dialect->program, block, file.path, &output) ||
          run("objdump", block, file.path, &output)))
        return;
    SCOPED(map) struct map texts = {0};
    index_lines(buffer_text(&output), &texts);
    FOR_EACH (line, &assembly->lines) {
        const char *text = map_get_pointer(&texts, line->address);
        bool ends_alike =
            line == vector_last(&assembly->lines) || map_get(&texts, line->address + line->size);
        for (size_t inside = 1; inside < line->size; inside++)
            ends_alike &= !map_get(&texts, line->address + inside);
        if (line->kind == LINE_UNDECODED && text && ends_alike)
            fill_gap(assembly, line, text, dialect);
    }
}
