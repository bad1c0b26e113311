/* Spends its time in the kernel, reading /dev/zero. */
#include "spin.h"

#include <fcntl.h>
#include <unistd.h>

FRAME int read_zeros(int fd)
{
    static char zeros[1 << 20];
    FOR_SECONDS (0.5)
        if (read(fd, zeros, sizeof zeros) < 0)
            return 1;
    return 0;
}

FRAME int main(void)
{
    return read_zeros(open("/dev/zero", O_RDONLY));
}
