/* Asks binutils' objdump, if PATH has one for the CPU, about instructions that Capstone lacks. */
#pragma once

#include "symbols/disassemble.h"

/* Gives each undecoded line objdump's text, if objdump finds an instruction of that size there. */
void objdump_fill_gaps(const struct code_block *block, struct assembly *assembly);
/* The name that cross toolchains give it. */
NEVER_NULL const char *objdump_program(const struct arch *arch);
