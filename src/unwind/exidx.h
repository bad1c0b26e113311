/* Compiles the unwind tables of 32-bit Arm ("Exception Handling ABI", section 10) into rules. */
#pragma once

#include "image/frame_ranges.h"
#include "unwind/rule.h"

struct exidx {
    struct section index, extra;
};

/* An entry holds for a function's body, not for its first and last instructions. */
bool exidx_rule(const struct exidx *exidx, uint64_t elf_addr, struct rule_draft *draft);
