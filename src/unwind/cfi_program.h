/* Runs the instructions of one entry of call frame information: DWARF 5, section 6.4.2. */
#pragma once

#include "image/frame_table.h"
#include "unwind/rule.h"

/* The rule at an address that the entry covers; false if the instructions are not sound. */
bool cfi_program_run(const struct frame_table *table, const struct arch *arch,
                     const struct frame_common *common, const struct frame_entry *entry,
                     uint64_t elf_addr, struct arena *arena, struct rule_draft *draft);
