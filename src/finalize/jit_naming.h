/* Gives generated code its rows in the profile: a module for each tier, functions, lines and code.
 */
#pragma once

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
/* False if the module is no tier's. Appends the bytes of its routines to `code`. */
bool jit_keep_routines(struct module_set *modules, uint32_t module, struct buffer *code);
void jit_naming_cleanup(struct jit_naming *naming);
