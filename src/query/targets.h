/* Names the places that a module's instructions jump to. */
#pragma once

#include "image/tables.h"
#include "profile/profile.h"
#include "symbols/disassemble.h"

struct target_namer {
    const struct profile *profile;
    uint32_t module;
    struct module_tables *tables; /* NULL if neither the result nor the cache has any */
    struct map sampled;           /* from an address to the function that starts there */
    struct map references;        /* from an address to the name that a relocation gives it */
};

struct target_namer target_namer_open(const struct profile *profile, uint32_t module,
                                      const char *result_directory);
/* Such as "memcpy@plt" or "main+0x1c"; NULL if the instruction names no place. */
char *target_namer_name(const struct target_namer *namer, const struct assembly_line *line);
/* The instruction with that name after it, in place of a target that a driver's loader fills in. */
const char *target_namer_text(const struct target_namer *namer, const struct assembly_line *line,
                              const char *name, struct arena *arena);
void target_namer_cleanup(struct target_namer *namer);
