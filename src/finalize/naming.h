/* Gives the locations of one module their functions, lines and inline frames, and keeps their code.
 */
#pragma once

#include "capture/compress.h"
#include "finalize/earlier.h"
#include "finalize/modules.h"
#include "symbols/debug_info.h"

/* One location of the module. */
struct place {
    uint64_t offset;
    uint32_t location;
    bool is_placed; /* a segment holds it, or the module counts from its start */
    uint64_t address;
    const struct profile_location *earlier; /* set if its earlier name is to be kept */
};

struct kept_routine {
    struct range range;
    const struct profile_routine *earlier; /* may be NULL */
};

/* The work on one module. */
struct naming {
    struct module_set *modules;
    struct builder *builder;
    struct module_work *module;
    struct earlier *earlier;
    bool is_generated;           /* then none of the functions below is for it */
    VECTOR(struct place) places; /* sorted */

    uint32_t earlier_row;
    bool uses_list; /* of the kernel's symbols, and so counts from its start */
    struct function_table listed;
    const struct function_table *functions;
    struct debug_info *debug_info; /* may be NULL */
    resolution_list resolutions;   /* if there is, one for each place that is placed */
    bool is_foreign;

    VECTOR(struct kept_routine) routines;
    struct map files; /* from a line table's entry to its row */
};

/*
 * The steps, in order. The first two change only the module's own rows of the profile, so they can
 * run for several modules at once. The first finds addresses; the second reads the module's files.
 */
void naming_place(struct naming *naming);
void naming_study(struct naming *naming);
/*
 * Adds the functions that the places lie in to the profile, and their bytes to `code`. It needs the
 * study only for what an earlier profile knew.
 */
void keep_routines(struct naming *naming, struct piece_list *code);
void name_module(struct naming *naming);
void naming_cleanup(struct naming *naming);

uint32_t naming_file(struct naming *naming, const struct line_file *file);
void keep_routine_lines(struct naming *naming);
/* The functions at these sorted offsets, from the target's list of kernel symbols. */
void read_kernel_symbols(struct module_work *module, const u64_vector *offsets,
                         struct function_table *functions);
