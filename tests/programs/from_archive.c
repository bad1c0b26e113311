/*
 * from_archive ARCHIVE [START CODE_OFFSET]...: as Android's loader does, maps libraries from where
 * they start in an archive. It then calls the function at that offset of each, for a while.
 */
#include "spin.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

FRAME void call_library(void (*function)(unsigned long))
{
    for (double end = thread_seconds() + 0.2; thread_seconds() < end;)
        function(1000000);
}

int main(int count, char **arguments)
{
    int fd = open(arguments[1], O_RDONLY);
    long page_size = sysconf(_SC_PAGESIZE);
    for (int i = 2; i + 1 < count; i += 2) {
        long offset = strtol(arguments[i], NULL, 0) + strtol(arguments[i + 1], NULL, 0);
        char *page = mmap(NULL, (size_t)page_size, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd,
                          offset - offset % page_size);
        if (page == MAP_FAILED)
            return 1;
        call_library((void (*)(unsigned long))(page + offset % page_size));
    }
    return 0;
}
