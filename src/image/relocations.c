#include "image/relocations.h"

#include "base/hash.h"

/* Where sections go that the target did not say were loaded: beyond any sampled offset. */
#define UNPLACED_START UINT64_C(0x40000000)

static struct bytes terminated_names(Elf *elf, size_t index)
{
    GElf_Shdr header;
    Elf_Scn *scn = elf_getscn(elf, index);
    bool is_plain = gelf_getshdr(scn, &header) && header.sh_type == SHT_STRTAB &&
                    !(header.sh_flags & SHF_COMPRESSED);
    const Elf_Data *data = is_plain ? elf_getdata(scn, NULL) : NULL;
    const uint8_t *text = data && data->d_size ? data->d_buf : NULL;
    return text && !text[data->d_size - 1] ? (struct bytes){text, data->d_size} : (struct bytes){0};
}

struct elf_symbols elf_symbols_of(const struct image *image, Elf_Scn *scn)
{
    GElf_Shdr header;
    Elf_Data *data = scn && gelf_getshdr(scn, &header) ? elf_getdata(scn, NULL) : NULL;
    if (!data || (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM))
        return (struct elf_symbols){0};
    return (struct elf_symbols){image, data,
                                data->d_size / gelf_fsize(image->elf, ELF_T_SYM, 1, EV_CURRENT),
                                header.sh_link, terminated_names(image->elf, header.sh_link)};
}

bool elf_symbols_get(const struct elf_symbols *symbols, size_t index, struct elf_symbol *out)
{
    GElf_Sym symbol;
    *out = (struct elf_symbol){.name = ""};
    if (index >= symbols->count || !gelf_getsym(symbols->data, (int)index, &symbol))
        return false;
    Elf *elf = symbols->image->elf;
    const char *name = symbol.st_name < symbols->names.size
                           ? (const char *)symbols->names.data + symbol.st_name
                           : elf_strptr(elf, symbols->names_index, symbol.st_name);
    *out = (struct elf_symbol){name ? name : "",
                               symbol.st_value,
                               symbol.st_size,
                               GELF_ST_TYPE(symbol.st_info),
                               GELF_ST_BIND(symbol.st_info),
                               .is_defined = symbol.st_shndx != SHN_UNDEF};
    GElf_Shdr section;
    if (out->is_defined && symbol.st_shndx < SHN_LORESERVE &&
        gelf_getshdr(elf_getscn(elf, symbol.st_shndx), &section)) {
        out->is_in_code = section.sh_flags & SHF_EXECINSTR;
        out->section_index = symbol.st_shndx;
        out->section_end = section.sh_addr + section.sh_size;
        if (symbols->image->is_relocatable)
            out->elf_addr += section.sh_addr;
    }
    return true;
}

bool image_find_symbol(const struct image *image, const char *name, uint64_t *elf_addr)
{
    for (Elf_Scn *scn = NULL; (scn = elf_nextscn(image->elf, scn));) {
        GElf_Shdr header;
        if (!gelf_getshdr(scn, &header) || header.sh_type != SHT_SYMTAB)
            continue;
        struct elf_symbols symbols = elf_symbols_of(image, scn);
        struct elf_symbol symbol;
        for (size_t index = symbols.count; index && elf_symbols_get(&symbols, --index, &symbol);) {
            if (symbol.is_defined && text_equal(symbol.name, name)) {
                *elf_addr = symbol.elf_addr;
                return true;
            }
        }
    }
    return false;
}

static bool read_relocation(Elf_Data *data, int index, bool has_addend, GElf_Rela *out)
{
    GElf_Rel plain;
    if (has_addend)
        return gelf_getrela(data, index, out);
    if (!gelf_getrel(data, index, &plain))
        return false;
    *out = (GElf_Rela){plain.r_offset, plain.r_info, 0};
    return true;
}

/* Moves on to the next one in the range. Each kind starts with its offset, as a word. */
static bool find_relocation(const struct image *image, const Elf_Data *data, struct range offsets,
                            size_t *index)
{
    size_t size = gelf_fsize(image->elf, data->d_type, 1, EV_CURRENT);
    bool is_wide = gelf_getclass(image->elf) == ELFCLASS64;
    if (!data->d_buf || (data->d_type != ELF_T_REL && data->d_type != ELF_T_RELA))
        return false;
    for (size_t count = data->d_size / size; *index < count; ++*index) {
        struct reader entry = {(const uint8_t *)data->d_buf + *index * size, size, false};
        uint64_t offset = is_wide ? reader_u64(&entry) : reader_u32(&entry);
        if (offset >= offsets.start && offset < offsets.end)
            return true;
    }
    return false;
}

void image_each_relocation_in(struct image *image, bool (*wants)(const char *section_name),
                              struct range offsets,
                              void (*visit)(void *context, const struct relocation *relocation),
                              void *context)
{
    GElf_Shdr header;
    const char *name;
    for (Elf_Scn *scn = NULL; (scn = image_next_section(image, scn, &header, &name));) {
        if ((header.sh_type != SHT_RELA && header.sh_type != SHT_REL) || !wants(name))
            continue;
        struct elf_symbols symbols = elf_symbols_of(image, elf_getscn(image->elf, header.sh_link));
        Elf_Data *data = elf_getdata(scn, NULL);
        struct relocation relocation = {.has_addend = header.sh_type == SHT_RELA,
                                        .patched = elf_getscn(image->elf, header.sh_info)};
        GElf_Rela raw;
        for (size_t index = 0; data && find_relocation(image, data, offsets, &index) &&
                               read_relocation(data, (int)index, relocation.has_addend, &raw);
             index++) {
            relocation.offset = raw.r_offset;
            relocation.type = (unsigned)GELF_R_TYPE(raw.r_info);
            relocation.addend = (uint64_t)raw.r_addend;
            elf_symbols_get(&symbols, GELF_R_SYM(raw.r_info) ? GELF_R_SYM(raw.r_info) : SIZE_MAX,
                            &relocation.symbol);
            visit(context, &relocation);
        }
    }
}

void image_each_relocation(struct image *image, bool (*wants)(const char *section_name),
                           void (*visit)(void *context, const struct relocation *relocation),
                           void *context)
{
    image_each_relocation_in(image, wants, (struct range){0, UINT64_MAX}, visit, context);
}

/* Each gives the addend that a 32-bit CPU's relocation keeps in the instruction. */
static int32_t whole_word(uint32_t word)
{
    return (int32_t)word;
}

static int32_t arm_branch_offset(uint32_t word)
{
    return (int32_t)(word << 8) >> 6;
}

/* The upper bits of the offset in b.w and bl are stored relative to its sign. */
static int32_t thumb_branch_offset(uint32_t word)
{
    uint32_t first = word & 0xffff, second = word >> 16, sign = first >> 10 & 1;
    uint32_t upper = sign << 2 | (~(second >> 13 ^ sign) & 1) << 1 | (~(second >> 11 ^ sign) & 1);
    return (int32_t)(upper << 29 | (first & 0x3ff) << 19 | (second & 0x7ff) << 8) >> 7;
}

/* The kinds by which an instruction branches to code, or takes its address. */
static const struct code_relocation {
    enum arch_id arch;
    unsigned type;
    unsigned pc_lead; /* how far the pc is past the patched field, which the addend allows for */
    int32_t (*stored_addend)(uint32_t word);
} code_relocations[] = {
    {ARCH_X86_64, R_X86_64_PC32, 4, NULL},
    {ARCH_X86_64, R_X86_64_PLT32, 4, NULL},
    {ARCH_X86_64, R_X86_64_32S, 0, NULL},
    {ARCH_I686, R_386_PC32, 4, whole_word},
    {ARCH_I686, R_386_PLT32, 4, whole_word},
    {ARCH_I686, R_386_32, 0, whole_word},
    {ARCH_AARCH64, R_AARCH64_CALL26, 0, NULL},
    {ARCH_AARCH64, R_AARCH64_JUMP26, 0, NULL},
    {ARCH_AARCH64, R_AARCH64_CONDBR19, 0, NULL},
    {ARCH_AARCH64, R_AARCH64_TSTBR14, 0, NULL},
    {ARCH_AARCH64, R_AARCH64_ADD_ABS_LO12_NC, 0, NULL},
    {ARCH_ARMV7, R_ARM_CALL, 8, arm_branch_offset},
    {ARCH_ARMV7, R_ARM_JUMP24, 8, arm_branch_offset},
    {ARCH_ARMV7, R_ARM_THM_PC22, 4, thumb_branch_offset},
    {ARCH_ARMV7, R_ARM_THM_JUMP24, 4, thumb_branch_offset},
    {ARCH_RISCV64, R_RISCV_CALL, 0, NULL},
    {ARCH_RISCV64, R_RISCV_CALL_PLT, 0, NULL},
    {ARCH_RISCV64, R_RISCV_JAL, 0, NULL},
};

bool relocation_code_target(struct image *image, const struct relocation *relocation,
                            uint64_t *elf_addr)
{
    FOR_EACH_IN_ARRAY (kind, code_relocations) {
        if (kind->arch != image->arch->id || kind->type != relocation->type)
            continue;
        struct reader field =
            reader_at(image_section_data(image, relocation->patched).bytes, relocation->offset);
        uint64_t addend = kind->stored_addend ? (uint64_t)kind->stored_addend(reader_u32(&field))
                                              : relocation->addend;
        *elf_addr = relocation->symbol.elf_addr + addend + kind->pc_lead;
        return relocation->symbol.is_in_code;
    }
    return false;
}

/* The kinds that compilers put in debug sections. RISC-V writes a difference as a pair. */
static const struct patch {
    enum arch_id arch;
    unsigned type, bits;
    int sign; /* 0 sets the field */
} patches[] = {
    {ARCH_X86_64, R_X86_64_64, 64, 0},      {ARCH_X86_64, R_X86_64_32, 32, 0},
    {ARCH_I686, R_386_32, 32, 0},           {ARCH_AARCH64, R_AARCH64_ABS64, 64, 0},
    {ARCH_AARCH64, R_AARCH64_ABS32, 32, 0}, {ARCH_ARMV7, R_ARM_ABS32, 32, 0},
    {ARCH_RISCV64, R_RISCV_64, 64, 0},      {ARCH_RISCV64, R_RISCV_32, 32, 0},
    {ARCH_RISCV64, R_RISCV_ADD8, 8, 1},     {ARCH_RISCV64, R_RISCV_SUB8, 8, -1},
    {ARCH_RISCV64, R_RISCV_ADD16, 16, 1},   {ARCH_RISCV64, R_RISCV_SUB16, 16, -1},
    {ARCH_RISCV64, R_RISCV_ADD32, 32, 1},   {ARCH_RISCV64, R_RISCV_SUB32, 32, -1},
    {ARCH_RISCV64, R_RISCV_ADD64, 64, 1},   {ARCH_RISCV64, R_RISCV_SUB64, 64, -1},
};

static void apply(void *context, const struct relocation *relocation)
{
    struct image *image = context;
    struct section section = image_section_data(image, relocation->patched);
    FOR_EACH_IN_ARRAY (patch, patches) {
        if (patch->arch != image->arch->id || patch->type != relocation->type)
            continue;
        struct reader field = reader_at(section.bytes, relocation->offset);
        uint8_t *place = (uint8_t *)field.next;
        uint64_t old = reader_uint(&field, patch->bits / 8);
        uint64_t value =
            relocation->symbol.elf_addr + (relocation->has_addend ? relocation->addend : old);
        if (patch->sign)
            value = patch->sign > 0 ? old + value : old - value;
        if (!field.failed)
            memcpy(place, &value, patch->bits / 8);
    }
}

static bool patches_debug_data(const char *section_name)
{
    return strstr(section_name, ".debug_");
}

/* From each section's index to its run-time address, for those that hold an anchor's function. */
static void place_by_functions(struct image *image, const struct module_info *module,
                               struct map *places)
{
    SCOPED(map) struct map anchors = {0}, counts = {0};
    FOR_EACH (anchor, &module->anchors)
        map_put(&anchors, hash_bytes(bytes_of_text(anchor->name)), anchor->runtime_addr);
    for (Elf_Scn *scn = NULL; (scn = elf_nextscn(image->elf, scn));) {
        struct elf_symbols symbols = elf_symbols_of(image, scn);
        struct elf_symbol symbol;
        for (size_t index = 0; elf_symbols_get(&symbols, index, &symbol); index++) {
            uint64_t key = hash_bytes(bytes_of_text(symbol.name));
            map_put(&counts, key, map_get(&counts, key) + 1);
        }
        for (size_t index = 0; elf_symbols_get(&symbols, index, &symbol); index++) {
            uint64_t key = hash_bytes(bytes_of_text(symbol.name));
            uint64_t thumb_bit = image->arch->id == ARCH_ARMV7 ? 1 : 0;
            /* Static functions of different source files may share a name. */
            if (symbol.type == STT_FUNC && *symbol.name && map_get(&anchors, key) &&
                map_get(&counts, key) == 1)
                map_put(places, symbol.section_index,
                        (map_get(&anchors, key) & ~thumb_bit) - (symbol.elf_addr & ~thumb_bit));
        }
    }
}

void image_place_driver(struct image *image, const struct module_info *module)
{
    if (!image->is_relocatable || !image->arch || !module->anchors.count)
        return;
    SCOPED(map) struct map places = {0};
    place_by_functions(image, module, &places);
    uint64_t unplaced = UNPLACED_START, base = module->anchors.items[0].runtime_addr;
    GElf_Shdr header;
    const char *name;
    for (Elf_Scn *scn = NULL; (scn = image_next_section(image, scn, &header, &name));) {
        if (!(header.sh_flags & SHF_ALLOC))
            continue;
        uint64_t place = map_get(&places, elf_ndxscn(scn));
        place += place ? header.sh_addr : 0;
        FOR_EACH (anchor, &module->anchors)
            if (*name && text_equal(anchor->name, name))
                place = anchor->runtime_addr;
        header.sh_addr = place ? place - base : unplaced;
        unplaced += (header.sh_size + 63) & ~UINT64_C(63);
        gelf_update_shdr(scn, &header);
    }
    image_each_relocation(image, patches_debug_data, apply, image);
}
