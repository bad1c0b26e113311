/* The bounds and, where known, the names of a module's functions: sorted, and never overlapping. */
#pragma once

#include "base/arena.h"
#include "image/frame_ranges.h"
#include "image/guide.h"

struct function_symbol {
    uint64_t start, end;
    const char *name; /* as the linker spells it; "" if only the bounds are known */
    bool is_thumb;
    /* While the table is being built. */
    uint8_t rank;       /* of aliases, the lowest wins */
    bool is_open_ended; /* only the next symbol, unwind entry or section says where it ends */
    uint64_t reach_end; /* for a symbol without a size, how far it may extend */
};

struct function_table {
    VECTOR(struct function_symbol) symbols;
    struct guide guide; /* only a module's tables have one, and they never change */
    struct arena names;
    bool has_locals; /* if not, functions without a symbol may lie between the others */
};

/* Whether a symbol without a size is a linker's mark of a section's edge, and names no code. */
bool is_section_mark(const char *name);
/* The ELF file that is packed in .gnu_debugdata, or NULL. */
struct image *image_open_mini_debug(struct image *image);
/* From .symtab and .dynsym. The image must outlive the table. */
void functions_add_symbols(struct function_table *table, struct image *image);
/* A stub that calls `name` in another module is "name@plt". */
void functions_add_stubs(struct function_table *table, struct image *image);
/* Picks among aliases, and adds the unnamed functions that the sorted `bounds` reveal. */
void functions_finish(struct function_table *table, const range_list *bounds);

const struct function_symbol *functions_find(const struct function_table *table, uint64_t elf_addr);
void function_table_cleanup(struct function_table *table);
