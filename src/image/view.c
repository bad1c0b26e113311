#include "image/view.h"

static void add_section_header(struct buffer *file, Elf64_Shdr header)
{
    buffer_append(file, (struct bytes){(const uint8_t *)&header, sizeof header});
}

/* The header, the section headers and their names. Each section holds the file's first byte. */
static void write_frame(struct buffer *file, const struct named_bytes *sections, size_t count)
{
    const Elf64_Ehdr header = {
        .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
        .e_type = ET_DYN,
        .e_version = EV_CURRENT,
        .e_shoff = sizeof header,
        .e_ehsize = sizeof header,
        .e_shentsize = sizeof(Elf64_Shdr),
        .e_shnum = (uint16_t)(count + 2),
        .e_shstrndx = (uint16_t)(count + 1)};
    SCOPED(buffer) struct buffer names = {0};
    buffer_u8(&names, 0);
    buffer_append(file, (struct bytes){(const uint8_t *)&header, sizeof header});
    add_section_header(file, (Elf64_Shdr){0});
    for (size_t i = 0; i < count; i++) {
        add_section_header(
            file,
            (Elf64_Shdr){.sh_name = (uint32_t)names.size, .sh_type = SHT_PROGBITS, .sh_size = 1});
        buffer_print(&names, sections[i].name);
        buffer_u8(&names, 0);
    }
    add_section_header(file, (Elf64_Shdr){.sh_type = SHT_STRTAB,
                                          .sh_offset = file->size + sizeof(Elf64_Shdr),
                                          .sh_size = names.size});
    buffer_append(file, buffer_bytes(&names));
}

struct error *image_view_of(const struct named_bytes *sections, size_t count, struct image **out)
{
    SCOPED(buffer) struct buffer file = {0};
    write_frame(&file, sections, count);
    TRY(image_from_memory("", &file, out));
    for (size_t i = 0; i < count; i++)
        image_replace_section(elf_getscn((*out)->elf, i + 1), sections[i].bytes);
    return NULL;
}
