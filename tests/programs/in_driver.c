/* Spends its time in spin_driver.c. */
#include "spin.h"

#include <fcntl.h>
#include <unistd.h>

FRAME int read_driver(int fd)
{
    char byte;
    /* Fixed work: on a busy emulator, starting up can use any allowance of time. */
    for (int round = 0; round < 80; round++)
        if (read(fd, &byte, 1) < 0)
            return 1;
    return 0;
}

FRAME int main(void)
{
    return read_driver(open("/proc/spin_driver", O_RDONLY));
}
