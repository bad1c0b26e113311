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
    if (!data || !data->d_buf || (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM))
        return (struct elf_symbols){0};
    size_t entry_size = gelf_fsize(image->elf, ELF_T_SYM, 1, EV_CURRENT);
    return (struct elf_symbols){
        image,      data,           data->d_size / entry_size,
        entry_size, header.sh_link, terminated_names(image->elf, header.sh_link)};
}

static struct reader symbol_field(const struct elf_symbols *symbols, size_t index, size_t offset)
{
    return (struct reader){(const uint8_t *)symbols->data->d_buf + index * symbols->entry_size +
                               offset,
                           symbols->entry_size - offset, false};
}

void elf_symbols_prefetch_name(const struct elf_symbols *symbols, size_t index)
{
    struct reader field =
        index < symbols->count ? symbol_field(symbols, index, 0) : (struct reader){0};
    uint32_t offset = reader_u32(&field);
    if (offset < symbols->names.size)
        __builtin_prefetch(symbols->names.data + offset);
}

unsigned elf_symbols_type(const struct elf_symbols *symbols, size_t index)
{
    struct reader field =
        symbol_field(symbols, index,
                     symbols->entry_size == sizeof(Elf64_Sym) ? offsetof(Elf64_Sym, st_info)
                                                              : offsetof(Elf32_Sym, st_info));
    return GELF_ST_TYPE(reader_u8(&field));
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

/* Each kind starts with its offset, as a word. */
struct relocation_offsets {
    const uint8_t *entries;
    size_t count, entry_size;
    bool is_wide;
    size_t sorted_count; /* those at the start that are in order */
};

static uint64_t offset_at(const struct relocation_offsets *list, size_t index)
{
    struct reader entry = {list->entries + index * list->entry_size, list->entry_size, false};
    return list->is_wide ? reader_u64(&entry) : reader_u32(&entry);
}

/* A linker that counts the relative relocations for the loader has put them first, and sorted. */
static uint64_t count_relative(struct image *image, const GElf_Shdr *section)
{
    bool is_wide = gelf_getclass(image->elf) == ELFCLASS64,
         has_addends = section->sh_type == SHT_RELA;
    uint64_t count = 0, elf_addr = 0;
    for (struct reader tags = reader_of(image_section(image, ".dynamic").bytes); tags.left;) {
        uint64_t tag = reader_uint(&tags, is_wide ? 8 : 4),
                 value = reader_uint(&tags, is_wide ? 8 : 4);
        if (tag == (has_addends ? DT_RELACOUNT : DT_RELCOUNT))
            count = value;
        else if (tag == (has_addends ? DT_RELA : DT_REL))
            elf_addr = value;
    }
    return elf_addr == section->sh_addr ? count : 0;
}

static struct relocation_offsets offsets_of(struct image *image, const GElf_Shdr *section,
                                            const Elf_Data *data)
{
    if (!data || !data->d_buf || (data->d_type != ELF_T_REL && data->d_type != ELF_T_RELA))
        return (struct relocation_offsets){0};
    size_t size = gelf_fsize(image->elf, data->d_type, 1, EV_CURRENT), count = data->d_size / size;
    uint64_t relative = image->is_relocatable ? 0 : count_relative(image, section);
    return (struct relocation_offsets){data->d_buf, count, size,
                                       gelf_getclass(image->elf) == ELFCLASS64,
                                       (size_t)MIN(relative, count)};
}

/* Moves on to the next one in the range. A large library has megabytes of relative ones. */
static bool find_relocation(const struct relocation_offsets *list, struct range offsets,
                            size_t *index)
{
    if (*index < list->sorted_count && offset_at(list, *index) < offsets.start) {
        for (size_t high = list->sorted_count; *index < high;) {
            size_t middle = *index + (high - *index) / 2;
            if (offset_at(list, middle) < offsets.start)
                *index = middle + 1;
            else
                high = middle;
        }
    }
    if (*index < list->sorted_count && offset_at(list, *index) >= offsets.end)
        *index = list->sorted_count;
    for (; *index < list->count; ++*index)
        if (offset_at(list, *index) >= offsets.start && offset_at(list, *index) < offsets.end)
            return true;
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
        struct relocation_offsets list = offsets_of(image, &header, data);
        GElf_Rela raw;
        for (size_t index = 0; find_relocation(&list, offsets, &index) &&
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
