/* ELF symbols and relocations, and the placing of a kernel driver's sections. */
#pragma once

#include "image/frame_ranges.h"

struct elf_symbol {
    const char *name;
    uint64_t elf_addr, size;
    unsigned type, binding;
    bool is_defined, is_in_code;
    size_t section_index;
    uint64_t section_end;
};

/* A symbol table, for reading by index. */
struct elf_symbols {
    const struct image *image;
    Elf_Data *data;
    size_t count, entry_size, names_index;
    struct bytes names; /* empty unless every offset into them is sure to give a whole string */
};

struct elf_symbols elf_symbols_of(const struct image *image, Elf_Scn *scn);
bool elf_symbols_get(const struct elf_symbols *symbols, size_t index, struct elf_symbol *out);
/* The names lie in another order than the symbols, so each would wait for memory. */
void elf_symbols_prefetch_name(const struct elf_symbols *symbols, size_t index);
/* Much quicker than getting the symbol. The index must be below the count. */
unsigned elf_symbols_type(const struct elf_symbols *symbols, size_t index);
bool image_find_symbol(const struct image *image, const char *name, uint64_t *elf_addr);

struct relocation {
    uint64_t offset; /* in the section that it patches; an address in a linked file */
    unsigned type;
    bool has_addend;
    uint64_t addend;
    struct elf_symbol symbol;
    Elf_Scn *patched;
};

/* `wants` picks relocation sections by their name. */
void image_each_relocation(struct image *image, bool (*wants)(const char *section_name),
                           void (*visit)(void *context, const struct relocation *relocation),
                           void *context);

/* The same for those of a linked file that patch an address in the range. */
void image_each_relocation_in(struct image *image, bool (*wants)(const char *section_name),
                              struct range offsets,
                              void (*visit)(void *context, const struct relocation *relocation),
                              void *context);

/* Where in the file's own code a relocation of an instruction leads; false if elsewhere. */
bool relocation_code_target(struct image *image, const struct relocation *relocation,
                            uint64_t *elf_addr);

/* Gives a driver's code the offsets that it had from its load address, and its DWARF likewise. */
void image_place_driver(struct image *image, const struct module_info *module);
