/* Machine code to text, through Capstone, or an objdump on PATH for what Capstone cannot read. */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "stream/arch.h"

struct code_block {
    const struct arch *arch;
    bool is_thumb;
    uint64_t address;
    struct bytes bytes;
};

enum assembly_kind { LINE_INSTRUCTION, LINE_DATA, LINE_UNDECODED };

struct assembly_line {
    enum assembly_kind kind;
    uint64_t address;
    size_t size;
    const char *text;
    bool has_target; /* a direct jump or call */
    uint64_t target;
};

struct assembly {
    VECTOR(struct assembly_line) lines;
    size_t undecoded; /* lines that show bytes for want of a disassembler */
    struct arena texts;
};

/* Every byte of the block lands in exactly one line. */
void disassemble(const struct code_block *block, struct assembly *out);
void assembly_cleanup(struct assembly *assembly);
