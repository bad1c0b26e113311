/* Has a public alias, as the C library's functions do, and a part that GCC moves away as cold. */
#include "spin.h"

__attribute__((cold)) FRAME static void rarely(void)
{
    __asm__ volatile("");
}

FRAME void __internal_work(int is_rare)
{
    if (is_rare) {
        rarely();
        SPIN_SECONDS(0.1);
    }
    SPIN_SECONDS(0.1);
}

void work(int is_rare) __attribute__((alias("__internal_work")));

int main(void)
{
    work(1);
    return 0;
}
