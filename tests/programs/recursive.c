/* Spends its time at the bottom of 100 calls of descend, with about 20 KB of stack. */
#include "spin.h"

FRAME void bottom(void)
{
    SPIN_SECONDS(0.3);
}

FRAME int descend(int depth)
{
    volatile char padding[184] = {0};
    if (depth > 1)
        descend(depth - 1);
    else
        bottom();
    return padding[depth];
}

FRAME int main(void)
{
    return descend(100);
}
