#include "image/view.h"

#include "image/elf_outline.h"

struct error *image_view_of(const GElf_Ehdr *model, const struct named_bytes *sections,
                            size_t count, struct image **out)
{
    static const GElf_Ehdr plain = {
        .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT}};
    /* Until it is replaced, each section holds a few zeros. */
    SCOPED(vector) VECTOR(struct outlined_section) stand_ins = {0};
    for (size_t i = 0; i < count; i++)
        vector_push(&stand_ins, (struct outlined_section){sections[i].name, SHT_PROGBITS,
                                                          sections[i].elf_addr, 1});
    SCOPED(elf_outline)
    struct elf_outline outline = elf_outline_of(model ? model : &plain, stand_ins.items, count);
    struct buffer *file = &outline.head;
    for (size_t i = 0; i < count * ELF_OUTLINE_ALIGNMENT; i++)
        buffer_u8(file, 0);
    buffer_append(file, buffer_bytes(&outline.tail));
    TRY(image_from_memory("", file, out));
    for (size_t i = 0; i < count; i++)
        image_replace_section(elf_getscn((*out)->elf, i + 1), sections[i].bytes);
    return NULL;
}
