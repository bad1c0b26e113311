/* Unwind tables, and code that has none, from their bytes to the end of a walk. */
#include "fuzz.h"

#include "stream/address_space.h"
#include "unwind/unwinder.h"

enum { CODE = 0x1000, CODE_SIZE = 0x100, TABLE = 0x2000, EXTRA = 0x3000, STACK = 0x7f000 };

struct made_section {
    const char *name;
    uint32_t address;
    struct bytes bytes;
};

#define ADD_STRUCT(out, ...)                                                                       \
    buffer_append(out, (struct bytes){(const uint8_t *)&__VA_ARGS__, sizeof(__VA_ARGS__)})

#define DEFINE_ELF_WRITER(bits)                                                                    \
    static void write_elf##bits(struct buffer *out, uint16_t machine,                              \
                                const struct made_section *sections, uint16_t count)               \
    {                                                                                              \
        SCOPED(buffer) struct buffer headers = {0}, names = {0};                                   \
        memset(buffer_room(out, sizeof(Elf##bits##_Ehdr)), 0, sizeof(Elf##bits##_Ehdr));           \
        out->size = sizeof(Elf##bits##_Ehdr);                                                      \
        ADD_STRUCT(&headers, (Elf##bits##_Shdr){0});                                               \
        buffer_u8(&names, 0);                                                                      \
        for (size_t at = 0; at <= count; at++) {                                                   \
            uint32_t name = (uint32_t)names.size;                                                  \
            buffer_print(&names, at < count ? sections[at].name : ".shstrtab");                    \
            buffer_u8(&names, 0);                                                                  \
            struct bytes bytes = at < count ? sections[at].bytes : buffer_bytes(&names);           \
            ADD_STRUCT(&headers,                                                                   \
                       (Elf##bits##_Shdr){name, at < count ? SHT_PROGBITS : SHT_STRTAB, SHF_ALLOC, \
                                          at < count ? sections[at].address : 0,                   \
                                          (uint32_t)out->size, .sh_size = (uint32_t)bytes.size});  \
            for (buffer_append(out, bytes); out->size % 8;)                                        \
                buffer_u8(out, 0);                                                                 \
        }                                                                                          \
        Elf##bits##_Ehdr header = {                                                                \
            {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS##bits, ELFDATA2LSB, EV_CURRENT},         \
            ET_DYN,                                                                                \
            machine,                                                                               \
            EV_CURRENT,                                                                            \
            .e_shoff = (uint32_t)out->size,                                                        \
            .e_ehsize = sizeof header,                                                             \
            .e_shentsize = sizeof(Elf##bits##_Shdr),                                               \
            (uint16_t)(count + 2),                                                                 \
            (uint16_t)(count + 1)};                                                                \
        memcpy(out->data, &header, sizeof header);                                                 \
        buffer_append(out, buffer_bytes(&headers));                                                \
    }

DEFINE_ELF_WRITER(32)
DEFINE_ELF_WRITER(64)

static struct unwind_module give_module(void *module, uint32_t id)
{
    (void)id;
    return *(struct unwind_module *)module;
}

/* Each byte of `stack` is a word: zero, a pointer into the stack, or one into the code. */
static bool walk(struct unwind_module *module, const struct arch *arch, struct reader stack)
{
    SCOPED(address_space) struct address_space space = {0};
    SCOPED(vector) word_list words = {0};
    SCOPED(vector) site_list sites = {0};
    address_space_insert(&space, (struct mapping){CODE, CODE + CODE_SIZE, .file_offset = CODE});
    struct snapshot snapshot = {arch, .end = SNAPSHOT_STACK_END, .start = STACK, .words = &words};
    for (; stack.left; snapshot.size += arch->word_size) {
        uint64_t byte = reader_u8(&stack);
        if (byte)
            vector_push(&words,
                        (struct stack_word){STACK + snapshot.size,
                                            byte < 0x80 ? CODE + byte : STACK + (byte - 0x80) * 4});
    }
    for (unsigned number = 0; number < SAVED_PC_REGISTER; number++)
        registers_set(&snapshot.registers, number,
                      arch->result_register == number || number == 14 || number == 30
                          ? CODE + 0x11
                          : STACK + (number == arch->sp_register ? 0 : 16));
    struct unwinder *unwinder = unwinder_new(give_module, module);
    bool has_caller = false;
    for (uint64_t offset = 0; offset < 16; offset += 1 + offset / 2) {
        snapshot.registers.pc = CODE + offset;
        sites.count = 0;
        unwind_stack(unwinder, &space, &snapshot, &sites);
        has_caller |= sites.count > 1;
    }
    unwinder_free(unwinder);
    return has_caller;
}

/* What is left of the input is the code, then the stack. */
static bool unwind_with(const struct arch *arch, const struct made_section *sections,
                        uint16_t count, struct reader input)
{
    struct reader code = {0}, stack = {0};
    piece_next(&input, &code);
    piece_next(&input, &stack);
    SCOPED(buffer) struct buffer file = {0};
    (arch->word_size == 4 ? write_elf32 : write_elf64)(&file, arch->elf_machine, sections, count);
    SCOPED(tables) struct module_tables *tables = xcalloc(1, sizeof *tables);
    SCOPED(heap) uint8_t *exact = xmemcopy(code.next, code.left);
    require_success(image_from_memory("made", &file, &tables->image));
    vector_push(&tables->segments, (struct segment){CODE, CODE, CODE_SIZE});
    vector_push(&tables->code, (struct section){CODE, {exact, code.left}});
    struct unwind_module module = {.rules = rule_book_open(tables, code.left % 2),
                                   .segments = &tables->segments};
    bool has_caller = walk(&module, arch, stack);
    rule_book_close(module.rules);
    return has_caller;
}

static const struct arch *read_arch(struct reader *input)
{
    return arch_by_id(1 + reader_u8(input) % (ARCH_COUNT - 1U));
}

static struct bytes next_piece(struct reader *input)
{
    struct reader piece = {0};
    piece_next(input, &piece);
    return reader_bytes(&piece, piece.left);
}

/* An architecture; a CIE from its version on; the instructions of an FDE for all of the code. */
static bool run_cfi(struct bytes bytes)
{
    struct reader input = reader_of(bytes);
    const struct arch *arch = read_arch(&input);
    struct bytes common = next_piece(&input), instructions = next_piece(&input);
    SCOPED(buffer) struct buffer table = {0};
    buffer_u32(&table, (uint32_t)common.size + 4);
    buffer_u32(&table, 0);
    buffer_append(&table, common);
    buffer_u32(&table, (uint32_t)instructions.size + 13);
    buffer_u32(&table, (uint32_t)table.size);
    buffer_u32(&table, CODE);
    buffer_u32(&table, CODE_SIZE);
    buffer_u8(&table, 0);
    buffer_append(&table, instructions);
    buffer_u32(&table, 0);
    return unwind_with(arch, &(struct made_section){".eh_frame", TABLE, buffer_bytes(&table)}, 1,
                       input);
}

static bool run_exidx(struct bytes bytes)
{
    struct reader input = reader_of(bytes);
    struct made_section sections[] = {{".ARM.exidx", TABLE, next_piece(&input)},
                                      {".ARM.extab", EXTRA, {0}}};
    sections[1].bytes = next_piece(&input);
    return unwind_with(arch_by_id(ARCH_ARMV7), sections, 2, input);
}

static bool run_code(struct bytes bytes)
{
    struct reader input = reader_of(bytes);
    const struct arch *arch = read_arch(&input);
    return unwind_with(arch, NULL, 0, input);
}

/* Pairs of hex digits, with a bar after each piece. The stack comes last. */
static void add_seed(input_list *seeds, const char *hex)
{
    struct buffer *input = input_add(seeds, (struct bytes){0});
    for (char *end; *hex; hex += strspn(hex, " ")) {
        if (*hex == '|') {
            piece_add(input, (struct bytes){0});
            hex++;
        } else {
            buffer_u8(input, (uint8_t)strtoul((char[]){hex[0], hex[1], 0}, &end, 16));
            hex += 2;
        }
    }
    buffer_print(input, "\x11\x09\x88\x05\x90\x11\x98\x05\x11\xa0\x09\x11\x05\x11");
}

static void seed_cfi(input_list *seeds)
{
    /* A frame pointer's prologue; expressions for the CFA and two registers; a signed return. */
    add_seed(seeds, "00 017a5200 01 78 10 0103 0c0708 9001 | 41 0e10 8602 43 0d06 0a 44 0b | |");
    add_seed(seeds, "00 017a525300 01 78 10 0103 0c0708 9001 | 42 0f0b 7708 8000 3f1a 3b2a 3324 22 "
                    "100602 7600 160309 1213 0801 280100 96 06 0903 0e | |");
    add_seed(seeds, "02 017a5200 04 78 1e 0103 0c1f00 | 41 2d 41 0e20 9d04 9e03 41 0d1d | |");
}

static void seed_exidx(input_list *seeds)
{
    /* In the index itself; in the table, in the long form; after a personality routine. */
    add_seed(seeds, "00f0ff7f b0a80180 00f0ff7f f40f0000 00f0ff7f f40f0000 | "
                    "80970181 b0b00884 00000000 01b20101 b0a8b1c9 | 10b5 00bf 10bd |");
}

static void seed_code(input_list *seeds)
{
    add_seed(seeds, "00 55 4889e5 4883ec10 e8f3ffffff 7402 c9 c3 5b 5d c3 |");
    add_seed(seeds, "01 53 83ec08 e8f7ffffff 83c408 5b c3 |");
    add_seed(seeds, "02 fd7bbfa9 fd030091 feffff97 fd7bc1a8 c0035fd6 |");
    add_seed(seeds, "03 10402de9 08d04de2 fcffffeb 08d08de2 1080bde8 |");
    add_seed(seeds, "03 10b5 82b0 fff7fcff 02b0 10bd |");
    add_seed(seeds, "04 4111 06e4 eff0dfff a260 4101 8280 |");
}

const struct fuzz_target unwind_targets[] = {
    {"exidx", run_exidx, seed_exidx, 300},
    {"cfi", run_cfi, seed_cfi, 300},
    {"code", run_code, seed_code, 300},
    {0},
};
