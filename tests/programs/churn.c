/* Prints its pid, then keeps rewriting its stack, so that no unfiltered snapshot is small. */
#include "spin.h"

#include <stdio.h>
#include <unistd.h>

FRAME void churn(void)
{
    volatile unsigned long words[1024];
    for (unsigned long value = 1, round = 0; round < 1000; round++)
        for (size_t i = 0; i < sizeof words / sizeof *words; i++)
            words[i] = value = value * 6364136223846793005U + 1;
}

int main(void)
{
    printf("%d\n", (int)getpid());
    fflush(stdout);
    FOR_SECONDS (300)
        churn();
    return 0;
}
