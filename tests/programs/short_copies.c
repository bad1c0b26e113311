/* Copies so little at a time that most samples fall where memcpy jumps into its unrolled tail. */
#include "spin.h"

#include <string.h>

static void *(*volatile copy)(void *, const void *, size_t) = memcpy;

int main(void)
{
    static _Alignas(8) char from[128], to[128];
    FOR_SECONDS (0.2)
        for (size_t round = 0; round < 10000; round++)
            copy(to, from, 72 + round % 7 * 8);
    return 0;
}
