/* Names the stubs of the procedure linkage table by the slot that each one jumps through. */
#include "image/stubs.h"

#include "image/relocations.h"

struct stub_code {
    struct reader bytes;
    uint64_t elf_addr;
    uint64_t got_addr;
};

/* Each gives the slot if a stub starts here, else 0. */
static uint64_t slot_x86(struct stub_code *code, bool is_64_bit)
{
    enum {
        END_BRANCH = 0x1e0ff3,
        BOUND_PREFIX = 0xf2,
        JUMP_ABSOLUTE = 0x25ff,
        JUMP_FROM_EBX = 0xa3ff
    };
    size_t size = code->bytes.left;
    struct reader probe = code->bytes;
    if ((reader_u32(&probe) & 0xffffff) == END_BRANCH)
        code->bytes = probe;
    probe = code->bytes;
    if (reader_u8(&probe) == BOUND_PREFIX)
        code->bytes = probe;
    uint16_t operation = reader_u16(&code->bytes);
    uint64_t operand = (uint64_t)(int32_t)reader_u32(&code->bytes);
    if (operation == JUMP_ABSOLUTE)
        return is_64_bit ? code->elf_addr + (size - code->bytes.left) + operand : (uint32_t)operand;
    return operation == JUMP_FROM_EBX && !is_64_bit ? (uint32_t)(code->got_addr + operand) : 0;
}

static uint64_t slot_x86_64(struct stub_code *code)
{
    return slot_x86(code, true);
}

static uint64_t slot_i686(struct stub_code *code)
{
    return slot_x86(code, false);
}

/* [bti c;] adrp x16, page; ldr x17, [x16, offset] */
static uint64_t slot_aarch64(struct stub_code *code)
{
    uint64_t place = code->elf_addr;
    uint32_t page = reader_u32(&code->bytes);
    if (page == 0xd503245f) {
        page = reader_u32(&code->bytes);
        place += 4;
    }
    uint32_t load = reader_u32(&code->bytes);
    if ((page & 0x9f00001f) != 0x90000010 || (load & 0xffc003ff) != 0xf9400211)
        return 0;
    int64_t pages = (int32_t)((page >> 5 & 0x7ffff) << 13 | (page >> 29 & 3) << 11) >> 11;
    return (place & ~UINT64_C(0xfff)) + ((uint64_t)pages << 12) +
           (uint64_t)(load >> 10 & 0xfff) * 8;
}

/* [bx pc; nop;] add ip, pc, n; add ip, ip, n...; ldr pc, [ip, n]! */
static uint64_t slot_armv7(struct stub_code *code)
{
    uint32_t slot = (uint32_t)code->elf_addr + 8;
    uint32_t word = reader_u32(&code->bytes);
    if ((word & 0xffff) == 0x4778) {
        word = reader_u32(&code->bytes);
        slot += 4;
    }
    if (word >> 12 != 0xe28fc)
        return 0;
    do {
        unsigned rotation = (word >> 8 & 15) * 2;
        slot += (word & 0xff) >> rotation | (word & 0xff) << (-rotation & 31);
        word = reader_u32(&code->bytes);
    } while (word >> 12 == 0xe28cc);
    return word >> 12 == 0xe5bcf ? slot + (word & 0xfff) : 0;
}

/* bx pc; nop; ldr ip, [pc]; add pc, ip, pc; .word distance */
uint64_t stub_veneer_target(struct section code)
{
    struct reader reader = reader_of(code.bytes);
    static const uint32_t veneer[] = {0x46c04778, 0xe59fc000, 0xe08cf00f};
    FOR_EACH_IN_ARRAY (word, veneer)
        if (reader_u32(&reader) != *word)
            return 0;
    uint32_t target = (uint32_t)code.elf_addr + 16 + reader_u32(&reader);
    return reader.failed ? 0 : target & ~1U;
}

/* auipc t3, high; ld t3, low(t3) */
static uint64_t slot_riscv64(struct stub_code *code)
{
    uint32_t high = reader_u32(&code->bytes), load = reader_u32(&code->bytes);
    if ((high & 0xfff) != 0xe17 || (load & 0xfffff) != 0xe3e03)
        return 0;
    return code->elf_addr + (uint64_t)(int32_t)(high & 0xfffff000) +
           (uint64_t)((int32_t)load >> 20);
}

static const struct stub_form {
    uint64_t (*slot)(struct stub_code *code);
    size_t alignment, longest;
} stub_forms[ARCH_COUNT] = {
    [ARCH_X86_64] = {slot_x86_64, 8, 16},   [ARCH_I686] = {slot_i686, 8, 16},
    [ARCH_AARCH64] = {slot_aarch64, 4, 24}, [ARCH_ARMV7] = {slot_armv7, 4, 20},
    [ARCH_RISCV64] = {slot_riscv64, 4, 16},
};

static void note_resolvers(struct slot_names *slots)
{
    GElf_Shdr header;
    const char *name;
    for (Elf_Scn *scn = NULL; (scn = image_next_section(slots->image, scn, &header, &name));) {
        if (header.sh_type != SHT_DYNSYM && header.sh_type != SHT_SYMTAB)
            continue;
        struct elf_symbols symbols = elf_symbols_of(slots->image, scn);
        struct elf_symbol symbol;
        for (size_t index = 0; index < symbols.count; index++) {
            if (elf_symbols_type(&symbols, index) != STT_GNU_IFUNC ||
                !elf_symbols_get(&symbols, index, &symbol))
                continue;
            const char *known = map_get_pointer(&slots->resolvers, symbol.elf_addr);
            if (!known || *known == '_')
                map_put_pointer(&slots->resolvers, symbol.elf_addr, symbol.name);
        }
    }
}

static const char *name_at(const struct slot_names *slots, uint64_t elf_addr)
{
    const char *name = map_get_pointer(&slots->resolvers, elf_addr);
    const struct function_symbol *own =
        name || !slots->functions ? NULL : functions_find(slots->functions, elf_addr);
    return own && own->start == elf_addr ? own->name : name;
}

static void note_slot(void *context, const struct relocation *relocation)
{
    struct slot_names *slots = context;
    const char *name = relocation->symbol.name;
    if (!*name && (slots->resolvers.count || slots->functions)) {
        struct reader in_place =
            reader_of(relocation->has_addend ? (struct bytes){0}
                                             : image_bytes_at(slots->image, relocation->offset));
        name = name_at(slots, relocation->has_addend ? relocation->addend : reader_u32(&in_place));
    }
    if (name && *name)
        map_put_pointer(&slots->names, relocation->offset, name);
}

static bool is_dynamic_relocations(const char *section_name)
{
    return text_ends_with(section_name, "plt") || text_ends_with(section_name, ".dyn");
}

void slot_names_read(struct slot_names *slots)
{
    struct range tables = {UINT64_MAX, 0};
    GElf_Shdr header;
    const char *name;
    for (Elf_Scn *scn = NULL; (scn = image_next_section(slots->image, scn, &header, &name));) {
        if (text_starts_with(name, ".got") || text_starts_with(name, ".igot")) {
            tables.start = MIN(tables.start, header.sh_addr);
            tables.end = MAX(tables.end, header.sh_addr + header.sh_size);
        }
    }
    note_resolvers(slots);
    /* A large library has a hundred times as many relocations for its data. */
    image_each_relocation_in(slots->image, is_dynamic_relocations, tables, note_slot, slots);
}

void slot_names_cleanup(struct slot_names *slots)
{
    map_cleanup(&slots->names);
    map_cleanup(&slots->resolvers);
}

uint64_t image_got_base(struct image *image)
{
    uint64_t base = image_section(image, ".got.plt").elf_addr;
    return base ? base : image_section(image, ".got").elf_addr;
}

static void add_section_stubs(struct function_table *table, const struct slot_names *slots,
                              struct section stubs, uint64_t got_addr)
{
    const struct stub_form *form = &stub_forms[slots->image->arch->id];
    for (size_t offset = 0; offset < stubs.bytes.size; offset += form->alignment) {
        struct stub_code code = {reader_at(stubs.bytes, offset), stubs.elf_addr + offset, got_addr};
        const char *name = map_get_pointer(&slots->names, form->slot(&code));
        if (!name || code.bytes.failed)
            continue;
        /* No size: it then ends where the next one starts. */
        vector_push(
            &table->symbols,
            (struct function_symbol){
                .start = code.elf_addr,
                .end = code.elf_addr,
                .name = arena_printf(&table->names, "%.*s@plt", (int)strcspn(name, "@"), name),
                .reach_end = stubs.elf_addr + MIN(offset + form->longest, stubs.bytes.size)});
        size_t used = stubs.bytes.size - offset - code.bytes.left;
        offset += (used - 1) / form->alignment * form->alignment;
    }
}

void functions_add_stubs(struct function_table *table, struct image *image)
{
    static const char *const sections[] = {".plt", ".plt.sec", ".plt.got", ".iplt"};
    if (!image->arch || image->is_relocatable)
        return;
    SCOPED(slot_names) struct slot_names slots = {.image = image};
    slot_names_read(&slots);
    FOR_EACH_IN_ARRAY (name, sections)
        add_section_stubs(table, &slots, image_section(image, *name), image_got_base(image));
}
