/*
 * swaps_libraries LIBRARY...: renames itself, then works in each small_library.c in turn. Each is
 * unloaded before the next, which therefore gets the same addresses.
 */
#include <dlfcn.h>
#include <sys/prctl.h>

int main(int count, char **arguments)
{
    prctl(PR_SET_NAME, "renamed");
    for (int i = 1; i < count; i++) {
        void *library = dlopen(arguments[i], RTLD_NOW);
        if (!library)
            return 1;
        ((void (*)(void))dlsym(library, "library_work"))();
        dlclose(library);
    }
    return 0;
}
