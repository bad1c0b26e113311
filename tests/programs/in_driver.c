/* Spends its time in spin_driver.c. */
#include "spin.h"

#include <fcntl.h>
#include <unistd.h>

FRAME int read_driver(int fd)
{
    char byte;
    while (thread_seconds() < 0.6)
        if (read(fd, &byte, 1) < 0)
            return 1;
    return 0;
}

FRAME int main(void)
{
    return read_driver(open("/proc/spin_driver", O_RDONLY));
}
