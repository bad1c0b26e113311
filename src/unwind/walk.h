/* What the three ways through a stack share: the full walk, the quick one and the second try. */
#pragma once

#include "unwind/plain_steps.h"

enum { FRAME_LIMIT = 1 << 16 };

struct unwinder {
    unwind_module_source *source;
    void *context;
    rule_finder *find_rule; /* may be NULL */
    struct generated_source generated;
    struct arena arena;
    struct hash_index by_key;
    site_list sites;
    struct step_table steps;
    VECTOR(struct plain_frame) new_frames;
};

/* With it in a site's key, the site's rule does not depend on which stack came there first. */
static inline uint8_t site_mode(const struct arch *arch, bool is_thumb)
{
    return arch ? (uint8_t)(arch->id << 1 | is_thumb) : 0;
}

/* For a rule that makes no step. */
static inline enum unwind_stop stop_at_rule(const struct rule *rule)
{
    return rule->kind == RULE_OUTERMOST   ? STOP_WHOLE
           : rule->kind == RULE_NO_BINARY ? STOP_NO_BINARY
                                          : STOP_NO_RULE;
}

/* A site that has another rule in this walk. Zeroed, there is none. */
struct stand_in {
    const struct code_site *usual;
    struct code_site *other;
};

struct code_site *unwinder_intern_site(struct unwinder *unwinder, struct code_site key);
/* `arch` is NULL for a call chain. */
struct code_site *unwinder_find_site(struct unwinder *unwinder, const struct address_space *space,
                                     uint64_t runtime_addr, bool follows_call,
                                     const struct arch *arch, bool is_thumb);
/* Gives the site its rule, unless it has one. */
void unwinder_compile_site(struct unwinder *unwinder, struct code_site *site,
                           const struct arch *arch);
struct generated_code unwinder_find_generated(const struct unwinder *unwinder,
                                              uint64_t runtime_addr);
/* The site with a rule for generated code. The code is needed only for a shape that reads it. */
struct code_site *unwinder_reshape(struct unwinder *unwinder, const struct snapshot *snapshot,
                                   const struct code_site *site, enum leaf_shape shape,
                                   const struct generated_code *code);
/* With a memory, which a stand-in rules out, plain frames after the first take the quick way. */
enum unwind_stop unwinder_walk(struct unwinder *unwinder, const struct address_space *space,
                               const struct snapshot *snapshot, struct stand_in stand_in,
                               struct walk_memory *memory, site_list *out);
enum unwind_stop unwinder_walk_with_retries(struct unwinder *unwinder,
                                            const struct address_space *space,
                                            const struct snapshot *snapshot,
                                            struct walk_memory *memory, site_list *out);
