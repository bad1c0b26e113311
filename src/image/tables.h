/*
 * A module's tables: its segments, whole unwind tables and function symbols, and the code that
 * no call frame information describes. They are kept as a small ELF file, in the cache and in each
 * result, so that stacks can be unwound again and named when the binary itself is gone.
 */
#pragma once

#include "image/functions.h"
#include "image/view.h"

enum { TABLES_VERSION = 1 };

/* What tables that were made, and not read from a file, point into besides the module's images. */
struct tables_origin {
    GElf_Ehdr model;
    VECTOR(struct named_bytes) sections; /* all but the functions and the code */
    struct buffer description;
    struct image *mini_debug;
    struct module_tables *earlier;
};

struct module_tables {
    struct image *image; /* has at least the unwind tables */
    struct identity identity;
    unsigned contents; /* what the files that they were made from had to offer */
    segment_list segments;
    struct function_table functions;
    VECTOR(struct section) code; /* sorted */
    struct guide code_guide;
    struct tables_origin origin;
};

typedef VECTOR(struct image *) image_list;

/* The first that has this content, or NULL. */
struct image *images_find(const image_list *images, enum image_content content);

/* Where a function's own instructions end, at or before function->end. */
typedef uint64_t code_end_finder(const struct image *code, const struct function_symbol *function);

/*
 * From the best of the images and of earlier tables, which may be NULL and are taken over unless it
 * fails. Nothing is copied or written, so the images must outlive the result.
 */
MUST_USE struct error *tables_make(const struct module_info *module, const image_list *images,
                                   struct module_tables **earlier, code_end_finder *find_end,
                                   struct module_tables **out);
static inline bool tables_were_made(const struct module_tables *tables)
{
    return tables->origin.sections.count;
}

/* Other threads may use the tables and their images meanwhile. */
MUST_USE struct error *tables_save(const struct module_tables *tables, const char *path);
MUST_USE struct error *tables_open(const char *path, struct module_tables **out);
void tables_close(struct module_tables *tables);
DEFINE_CLEANUP(tables, struct module_tables *, tables_close)

/* For tables_make: the identity, contents and segments, from .sonde.module. */
MUST_USE struct error *tables_read_description(struct module_tables *tables);
/* Once the functions and the code are complete. */
void tables_make_guides(struct module_tables *tables);

/* For a caller that has other work to do before it asks for the function or the code there. */
void tables_prefetch(const struct module_tables *tables, uint64_t elf_addr);
/* From this address to the end of the kept code around it. */
struct bytes tables_code_at(const struct module_tables *tables, uint64_t elf_addr);
/* For 32-bit Arm: the instruction set of the code at this address, from a symbol or its looks. */
bool code_is_thumb(const struct function_symbol *function, uint64_t elf_addr, struct bytes code);
