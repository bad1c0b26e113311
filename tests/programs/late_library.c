/* Prints its pid, then spends all its time in a library that it loaded at the start. */
#include <dlfcn.h>
#include <stdio.h>
#include <unistd.h>

#ifdef IS_LIBRARY
#include "spin.h"

FRAME void library_work(void)
{
    SPIN_SECONDS(300);
}
#else
int main(int count, char **arguments)
{
    void *library = count > 1 ? dlopen(arguments[1], RTLD_NOW) : NULL;
    if (!library)
        return 1;
    printf("%d\n", (int)getpid());
    fflush(stdout);
    ((void (*)(void))dlsym(library, "library_work"))();
    return 0;
}
#endif
