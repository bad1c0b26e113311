/* The bytes of an ELF file that lie around its sections' contents. */
#pragma once

#include "base/buffer.h"

#include <gelf.h>

/* Each section, the first too, starts at a multiple of this in the file. */
enum { ELF_OUTLINE_ALIGNMENT = 8 };

struct outlined_section {
    const char *name;
    uint32_t type; /* a symbol table's names must be the next section */
    uint64_t elf_addr, size;
};

/* Both start and end at aligned places. */
struct elf_outline {
    struct buffer head, tail;
};

/* The file gets the model's class, machine, flags and entry point, and no program headers. */
struct elf_outline elf_outline_of(const GElf_Ehdr *model, const struct outlined_section *sections,
                                  size_t count);
void elf_outline_cleanup(struct elf_outline *outline);
/* Adds zeros until the next aligned place, after `size` bytes. */
void elf_outline_pad(struct buffer *out, uint64_t size);
