/* 300-deep recursion, about 200 bytes a frame */
#include <stdio.h>
__attribute__((noinline)) unsigned long leaf(unsigned long x)
{
    for (int i = 0; i < 2000000; i++)
        x = (x ^ (x >> 31)) * 6364136223846793005ul + i;
    return x;
}
__attribute__((noinline)) unsigned long rec(int d, unsigned long x)
{
    volatile char pad[184];
    pad[d % 184] = x;
    x = d ? rec(d - 1, x + 1) : leaf(x);
    return x + pad[d % 184];
}
int main(void)
{
    unsigned long x = 1;
    for (int i = 0; i < 350; i++)
        x = rec(300, x);
    printf("%lu\n", x);
}
