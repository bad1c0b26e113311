/* Code of the kinds that an assembly listing must get right. It is disassembled, not run. */
#include "spin.h"

#include <stdlib.h>
#include <unistd.h>

volatile double real;
volatile unsigned long long wide;
volatile unsigned narrow;

#ifdef DRIVER /* calls between sections are left to the loader */
#define PLACE __attribute__((section(".text.unlikely")))
#else
#define PLACE
#endif

PLACE void first_of_its_section(void)
{
    wide++;
}

static FRAME PLACE void neighbour(void)
{
    narrow++;
}

FRAME int calls(const char *name)
{
    neighbour();
    while (narrow--)
        if (getenv(name)) /* the call to getenv */
            srand(narrow);
    return getpid() + 1;
}

int tail_call(void)
{
    return getppid();
}

#define TIMES_8(code) code code code code code code code code

/* Constants that 32-bit Arm keeps among the code, and a jump table. */
FRAME void constants(unsigned which)
{
    switch (which) {
    case 0:
        real *= 1.2345678912345;
        break;
    case 1:
        wide += 0xf123456789abcdefULL;
        break;
    case 2:
        narrow ^= 0xf7f1e9f3;
        break;
    case 3:
        neighbour();
        break;
    case 4:
        real += 9.87654321e30;
        break;
    }
}

#ifdef FAR_CASES /* slow to compile */
/* Cases so long that the table needs wider entries, and constants must lie between them. */
FRAME void far_cases(unsigned which)
{
    switch (which) {
    case 0:
        TIMES_8(TIMES_8(real *= 1.2345678912345; narrow += 3; wide ^= 5;))
        break;
    case 1:
        TIMES_8(TIMES_8(narrow ^= 0xf7f1e9f3;))
        break;
    case 2:
        wide = 0xf123456789abcdefULL;
        break;
    case 3:
        neighbour();
        break;
    case 4:
        real += 9.87654321e30;
        break;
    }
}
#endif

/* Instructions that Capstone 4 lacks or misreads, between old ones. */
FRAME void novelties(void)
{
#if defined __clang__ /* its assembler knows fewer */
#elif defined __x86_64__ || defined __i386__
    __asm__ volatile("vpternlogd $0x96, 0x40(%0), %%zmm1, %%zmm2%{%%k1%}; cld\n"
                     "vpdpbusd 0x12345(%0, %0, 4), %%zmm1, %%zmm2; cld\n"
                     "vpcmpnequb 0x20(%0), %%ymm1, %%k1; cld\n"
                     "vaddph %%zmm1, %%zmm2, %%zmm3; cld\n"
                     "kmovd %%k1, %%eax; cld\n"
                     "vaesenc %%ymm1, %%ymm2, %%ymm3; cld\n"
                     "gf2p8affineqb $3, 8(%0), %%xmm1; cld\n"
                     "rdpid %0; cld; serialize; cld; tpause %%ecx; cld; rdsspd %%eax; cld"
                     :
                     : "d"(&narrow));
#elif defined __aarch64__
    __asm__ volatile(".arch armv8.5-a+sve\n"
                     "bti jc; paciasp; ldaddal w0, w1, [x2]; casal x0, x1, [x2]; pacia x0, x1\n"
                     "ldapr x0, [x1]; ptrue p0.b; autiasp; blraa x0, x1");
#elif defined __arm__
    __asm__ volatile(".arch armv8.2-a; .fpu neon-fp-armv8; .arch_extension dotprod\n"
                     "vsdot.s8 q0, q1, q2; nop; vudot.u8 d0, d1, d2");
#endif
    neighbour();
}

int main(int count, char **arguments)
{
    constants((unsigned)count);
    return calls(*arguments);
}
