/* Derives a rule from the code itself, by following it to a return. */
#pragma once

#include "image/tables.h"
#include "unwind/arch.h"

struct code_walk {
    const struct module_tables *tables;
    const struct arch *arch;
    const struct unwind_arch *methods;
    void **tool;
    uint64_t elf_addr; /* of the next instruction to run */
    bool is_thumb;
    bool follows_call;
};

enum walk_outcome { WALK_RETURNS, WALK_NEVER_RETURNS, WALK_UNCLEAR };

enum walk_outcome code_walk_rule(const struct code_walk *walk, struct rule_draft *draft);
