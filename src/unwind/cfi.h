/* Compiles DWARF call frame information, from .eh_frame or .debug_frame, into rules. */
#pragma once

#include "image/image.h"
#include "unwind/rule.h"

struct cfi {
    Dwarf_CFI *eh_frame, *debug_frame;
    Dwarf *dwarf;
};

void cfi_open(struct cfi *cfi, struct image *image);
void cfi_cleanup(struct cfi *cfi);
/* False if no entry covers the address. Expressions are copied into the arena. */
bool cfi_rule(const struct cfi *cfi, uint64_t elf_addr, struct arena *arena,
              struct rule_draft *draft);
bool cfi_is_outermost(const struct cfi *cfi, uint64_t elf_addr);
