/* What unwinder.c, which walks a stack once, offers second_try.c. */
#pragma once

#include "unwind/unwinder.h"

struct unwinder {
    unwind_module_source *source;
    void *context;
    struct generated_source generated;
    struct arena arena;
    struct hash_index by_key;
    site_list sites;
};

/* A site that has another rule in this walk. Zeroed, there is none. */
struct stand_in {
    const struct code_site *usual;
    struct code_site *other;
};

struct code_site *unwinder_intern_site(struct unwinder *unwinder, struct code_site key);
struct generated_code unwinder_find_generated(const struct unwinder *unwinder,
                                              uint64_t runtime_addr);
/* The site with a rule for generated code. The code is needed only for a shape that reads it. */
struct code_site *unwinder_reshape(struct unwinder *unwinder, const struct snapshot *snapshot,
                                   const struct code_site *site, enum leaf_shape shape,
                                   const struct generated_code *code);
enum unwind_stop unwinder_walk(struct unwinder *unwinder, const struct address_space *space,
                               const struct snapshot *snapshot, struct stand_in stand_in,
                               site_list *out);
