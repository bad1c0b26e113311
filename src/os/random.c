#include "os/random.h"

#include "base/hash.h"
#include "base/io.h"

#include <unistd.h>

uint64_t random_u64(void)
{
    uint64_t value;
    /* Old kernels and some sandboxes lack the call. */
    if (getentropy(&value, sizeof value) != 0)
        value = hash_pair(hash_pair(wall_clock_ns(), monotonic_ns()), (uintptr_t)&value);
    return value;
}
