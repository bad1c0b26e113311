/*
 * Finds the instructions that read a slot of the global offset table, or call through one, as
 * code built with -fno-plt does. It matches encodings and does not disassemble, so what it finds
 * counts only if a slot does lie at that address.
 */
#pragma once

#include "image/image.h"

struct slot_use {
    uint64_t elf_addr; /* within the instruction */
    uint64_t slot;
};

struct slot_search {
    struct section got;
    uint64_t got_base;
    VECTOR(struct slot_use) uses;
};

void slot_uses_find(struct slot_search *search, const struct arch *arch, struct section code);
