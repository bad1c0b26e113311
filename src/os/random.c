#include "os/random.h"

#include "base/io.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

uint64_t random_u64(void)
{
    uint64_t value;
    if (getentropy(&value, sizeof value) == 0)
        return value;
    /* Old kernels and some sandboxes lack the call. */
    SCOPED(fd) int device = open("/dev/urandom", O_RDONLY | O_CLOEXEC);
    if (device >= 0 && read(device, &value, sizeof value) == sizeof value)
        return value;
    fputs("sonde: this system gives no random numbers; it needs /dev/urandom\n", stderr);
    _exit(1);
}
