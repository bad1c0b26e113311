/* chmod_library ARCH: prints the library that stands in for chmod on a target. */
#include "base/io.h"
#include "target/chmod.h"

#include <unistd.h>

int main(int count, char **arguments)
{
    const struct arch *arch = count == 2 ? arch_by_machine(arguments[1]) : NULL;
    if (!arch)
        return 2;
    SCOPED(buffer) struct buffer library = {0};
    chmod_library_write(&library, arch);
    return !fd_write_all(STDOUT_FILENO, buffer_bytes(&library));
}
