/* Gives the locations of one module their functions, lines and inline frames, and keeps their code.
 */
#pragma once

#include "finalize/earlier.h"
#include "finalize/modules.h"
#include "symbols/debug_info.h"

/* What naming.c and code.c share while they work on one module. */
struct naming {
    struct builder *builder;
    struct module_work *module;
    struct earlier *earlier;
    uint32_t earlier_row;
    bool prefers_earlier; /* it knew more than the files at hand do */
    const struct function_table *functions;
    struct debug_info *debug_info; /* may be NULL */
    bool is_foreign;
    struct map files; /* from a line table's entry to its row */
};

/* Appends the bytes of the routines that it adds to `code`. */
void name_module(struct module_set *modules, struct module_work *module, struct earlier *earlier,
                 const u32_vector *locations, struct buffer *code);
uint32_t naming_file(struct naming *naming, const struct line_file *file);
/* The locations must be sorted by address. */
void keep_routines(struct naming *naming, const u32_vector *locations, struct buffer *code);
