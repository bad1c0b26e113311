/*
 * 32-bit Arm keeps constants and jump tables among its code. A stripped file does not mark them,
 * so they are found from the instructions that read them.
 */
#pragma once

#include "symbols/disassemble.h"

struct arm_data {
    struct map sizes;  /* from the address of each item */
    struct map behind; /* the items that lie before the instruction that reads them */
    bool has_misread;  /* one of those was taken for code in this pass */

    uint64_t case_count;  /* from the last comparison with a constant */
    uint64_t pointer;     /* the last address that was computed from the pc, */
    char pointer_name[4]; /* and its register */
};

/* Takes a block's instructions in order, in Capstone's spelling. */
void arm_data_note(struct arm_data *data, const struct code_block *block, uint64_t address,
                   const char *mnemonic, const char *operands);
/* For another pass. What was learned from misread data is false, so only `behind` is kept. */
void arm_data_restart(struct arm_data *data);
void arm_data_cleanup(struct arm_data *data);
