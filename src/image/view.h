/* An image whose sections are bytes that lie elsewhere, for code that reads only ELF files. */
#pragma once

#include "image/image.h"

struct named_bytes {
    const char *name;
    struct bytes bytes;
    uint64_t elf_addr;
};

/*
 * Copies none of the bytes: they must outlive the image. It has the model's class, machine and
 * entry point; without a model, it is a 64-bit file for no machine.
 */
MUST_USE struct error *image_view_of(const GElf_Ehdr *model, const struct named_bytes *sections,
                                     size_t count, struct image **out);
