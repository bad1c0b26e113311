/* Spends its time in inner, which is inlined into middle, which is inlined into outer. */
#include "spin.h"

static inline __attribute__((always_inline)) void inner(void)
{
    SPIN_SECONDS(0.3); /* inner's hot line */
}

static inline __attribute__((always_inline)) void middle(void)
{
    inner();
    __asm__ volatile("nop");
}

FRAME void outer(void)
{
    middle();
}

int main(void)
{
    outer();
    return 0;
}
