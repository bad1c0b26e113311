/*
 * Compiles DWARF call frame information, from .eh_frame or .debug_frame, into rules. Once it is
 * open, any thread may ask.
 */
#pragma once

#include "image/frame_table.h"
#include "unwind/rule.h"

struct listed_entry {
    uint64_t start, offset;
};

struct cfi_source {
    struct frame_table table;
    /* Its entries by address: the linker's list in .eh_frame_hdr, or else our own. */
    struct bytes linker_list;
    uint64_t list_base;
    VECTOR(struct listed_entry) own_list;
};

struct cfi {
    const struct image *image;
    struct cfi_source sources[2];
};

/* The image must outlive it. */
void cfi_open(struct cfi *cfi, struct image *image);
void cfi_cleanup(struct cfi *cfi);
/* False if no entry covers the address. Expressions are copied into the arena. */
bool cfi_rule(const struct cfi *cfi, uint64_t elf_addr, struct arena *arena,
              struct rule_draft *draft);
bool cfi_is_outermost(const struct cfi *cfi, uint64_t elf_addr);
