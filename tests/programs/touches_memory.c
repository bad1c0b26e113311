/* touches_memory PAGES [SECONDS]: faults in one function, and spends its CPU time in another. */
#include "spin.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { PAGES_AT_ONCE = 100 };

/* In pieces too small for a huge page, so that each page is one fault. */
FRAME void touch_new_memory(long pages)
{
    size_t page_size = (size_t)sysconf(_SC_PAGESIZE), size = PAGES_AT_ONCE * page_size;
    for (; pages > 0; pages -= PAGES_AT_ONCE) {
        volatile char *memory =
            mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        for (size_t offset = 0; offset < size; offset += page_size)
            memory[offset] = 1;
        munmap((void *)memory, size);
    }
}

FRAME void compute(double seconds)
{
    SPIN_SECONDS(seconds);
}

int main(int count, char **arguments)
{
    touch_new_memory(atol(arguments[1]));
    compute(count > 2 ? strtod(arguments[2], NULL) : 0);
    return 0;
}
