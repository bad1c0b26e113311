/* Finds a file's unwind tables, and the ranges of code that their entries cover. */
#pragma once

#include "image/image.h"

struct range {
    uint64_t start, end;
};

typedef VECTOR(struct range) range_list;

/* These also work on a file that has no section headers. */
struct section image_eh_frame_header(struct image *image);
struct section image_eh_frame(struct image *image);
struct section image_exidx(struct image *image);
struct section image_extab(struct image *image);

/*
 * Adds the range of each entry in .eh_frame, or else in .debug_frame, to `described`; or to `blank`
 * if the entry is empty, which is right for a leaf but also what careless assembly gives.
 */
void frame_ranges_add(const struct image *image, struct section section, bool is_eh_frame,
                      range_list *described, range_list *blank);
/* Of two sorted lists, into an empty one. */
void ranges_merge(const range_list *first, const range_list *second, range_list *out);
void ranges_sort(range_list *ranges);

enum { EXIDX_ENTRY_SIZE = 8, EXIDX_CANNOT_UNWIND = 1 };

/* A 31-bit offset from the address of the word that holds it. */
static inline uint64_t exidx_target(uint64_t word_addr, uint32_t word)
{
    return (uint32_t)(word_addr + (uint64_t)((int32_t)(word << 1) >> 1));
}

/* A linker leaves the debug data of code that it discarded at address 0, or at 1. */
static inline bool is_discarded(const struct image *image, uint64_t elf_addr)
{
    return elf_addr <= 1 && !image->is_relocatable;
}
