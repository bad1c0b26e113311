/* Names an address in a module's data after the variable that it lies in. */
#pragma once

#include "finalize/modules.h"

/* Where an address would be, if it belongs to the module whose code is mapped next below it. */
struct data_place {
    struct module_work *module; /* NULL if there is none */
    uint64_t bias;              /* from its own addresses to those at run time */
};

struct data_place data_place_find(const struct module_set *modules,
                                  const struct address_space *space, uint64_t runtime_addr);

struct data_symbol {
    uint64_t start, size;
    const char *name;
};

/* Zeroed, it has read no module yet. */
struct data_symbols {
    struct map by_module;
};

/* NULL if no variable holds the address. */
const struct data_symbol *data_symbols_find(struct data_symbols *symbols,
                                            struct module_set *modules, struct data_place place,
                                            uint64_t runtime_addr);
void data_symbols_cleanup(struct data_symbols *symbols);
