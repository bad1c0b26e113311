/* The length of an x86 instruction, from its encoding alone (Intel SDM, volume 2, chapter 2). */
#pragma once

#include "base/buffer.h"

struct x86_shape {
    size_t size; /* 0 for a one-byte opcode, as every disassembler knows those, or if cut short */
    /* Capstone 4 takes it for an older instruction, or gets its operands wrong. */
    bool is_often_misread;
};

struct x86_shape x86_shape_of(struct bytes code, bool is_64_bit);
