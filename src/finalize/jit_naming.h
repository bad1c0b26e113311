/* Gives generated code its rows in the profile: a module for each tier, functions, lines and code.
 */
#pragma once

#include "capture/compress.h"
#include "finalize/jit_index.h"
#include "symbols/jit_dump.h"
#include "symbols/jit_name.h"

struct module_set;

/* An entry that a stack has reached. */
struct jit_routine {
    const struct jit_entry *entry;
    uint32_t module, function;
    uint64_t address; /* in the profile, where no two routines of a module may overlap */
    jit_line_list lines;
};

struct jit_place {
    uint64_t address, end;
    uint32_t handle;
};

struct jit_naming {
    VECTOR(struct jit_routine) routines;             /* by handle */
    VECTOR(struct jit_place) places[JIT_TIER_COUNT]; /* sorted */
    struct map functions;                            /* those without a file, by name */
    uint64_t displaced;
};

/* The location, already named, of a site in generated code; 0 if there is no room for it. */
uint32_t jit_location(struct module_set *modules, const struct code_site *site);
/* Whether the module is a tier's. The next two are only for those. */
bool jit_has_module(const struct module_set *modules, uint32_t module);
/* Adds the bytes of its routines to `code`. */
void jit_keep_routines(struct module_set *modules, uint32_t module, struct piece_list *code);
void jit_keep_lines(struct module_set *modules, uint32_t module);
void jit_naming_cleanup(struct jit_naming *naming);
