#include "image/elf_outline.h"

#define ADD_STRUCT(out, ...)                                                                       \
    buffer_append(out, (struct bytes){(const uint8_t *)&(__VA_ARGS__), sizeof(__VA_ARGS__)})

static uint64_t aligned(uint64_t size)
{
    return size + -size % ELF_OUTLINE_ALIGNMENT;
}

void elf_outline_pad(struct buffer *out, uint64_t size)
{
    for (; size % ELF_OUTLINE_ALIGNMENT; size++)
        buffer_u8(out, 0);
}

static void add_section_header(struct buffer *out, bool is_64_bit, Elf64_Shdr wide)
{
    Elf32_Shdr narrow = {wide.sh_name,
                         wide.sh_type,
                         0,
                         (uint32_t)wide.sh_addr,
                         (uint32_t)wide.sh_offset,
                         (uint32_t)wide.sh_size,
                         wide.sh_link,
                         wide.sh_info,
                         (uint32_t)wide.sh_addralign,
                         (uint32_t)wide.sh_entsize};
    if (is_64_bit)
        ADD_STRUCT(out, wide);
    else
        ADD_STRUCT(out, narrow);
}

static void add_file_header(struct buffer *out, const GElf_Ehdr *model, uint64_t headers_offset,
                            size_t section_count)
{
#define FILE_HEADER(bits)                                                                          \
    (Elf##bits##_Ehdr)                                                                             \
    {                                                                                              \
        .e_type = ET_DYN, .e_machine = model->e_machine, .e_version = EV_CURRENT,                  \
        .e_entry = (uint##bits##_t)model->e_entry, .e_shoff = (uint##bits##_t)headers_offset,      \
        .e_flags = model->e_flags, .e_ehsize = sizeof(Elf##bits##_Ehdr),                           \
        .e_shentsize = sizeof(Elf##bits##_Shdr), .e_shnum = (uint16_t)section_count,               \
        .e_shstrndx = (uint16_t)(section_count - 1)                                                \
    }
    if (model->e_ident[EI_CLASS] == ELFCLASS64)
        ADD_STRUCT(out, FILE_HEADER(64));
    else
        ADD_STRUCT(out, FILE_HEADER(32));
    memcpy(out->data, model->e_ident, EI_NIDENT);
    elf_outline_pad(out, out->size);
}

struct elf_outline elf_outline_of(const GElf_Ehdr *model, const struct outlined_section *sections,
                                  size_t count)
{
    static const struct outlined_section names = {.name = ".shstrtab", .type = SHT_STRTAB};
    bool is_64_bit = model->e_ident[EI_CLASS] == ELFCLASS64;
    struct elf_outline outline = {0};
    SCOPED(buffer) struct buffer headers = {0};
    add_section_header(&headers, is_64_bit, (Elf64_Shdr){0});
    buffer_u8(&outline.tail, 0);
    uint64_t offset = aligned(is_64_bit ? sizeof(Elf64_Ehdr) : sizeof(Elf32_Ehdr));
    for (size_t i = 0; i <= count; i++) {
        const struct outlined_section *section = i < count ? &sections[i] : &names;
        Elf64_Shdr header = {(uint32_t)outline.tail.size,  section->type,
                             .sh_addr = section->elf_addr, .sh_offset = offset,
                             .sh_size = section->size,     .sh_addralign = ELF_OUTLINE_ALIGNMENT};
        buffer_print(&outline.tail, section->name);
        buffer_u8(&outline.tail, 0);
        if (section == &names)
            header.sh_size = outline.tail.size;
        if (section->type == SHT_SYMTAB) {
            header.sh_link = (uint32_t)i + 2;
            header.sh_info = 1; /* the first symbol that is not local */
            header.sh_entsize = is_64_bit ? sizeof(Elf64_Sym) : sizeof(Elf32_Sym);
        }
        add_section_header(&headers, is_64_bit, header);
        offset += aligned(header.sh_size);
    }
    elf_outline_pad(&outline.tail, outline.tail.size);
    buffer_append(&outline.tail, buffer_bytes(&headers));
    add_file_header(&outline.head, model, offset, count + 2);
    return outline;
}

void elf_outline_cleanup(struct elf_outline *outline)
{
    buffer_cleanup(&outline->head);
    buffer_cleanup(&outline->tail);
}
