/* replaces_itself FILE: moves FILE over its own binary, as an upgrade would, and works on. */
#include "spin.h"

#include <stdio.h>

FRAME void after_the_change(void)
{
    SPIN_SECONDS(0.3);
}

int main(int count, char **arguments)
{
    if (count < 2 || rename(arguments[1], arguments[0]) != 0)
        return 1;
    after_the_change();
    return 0;
}
