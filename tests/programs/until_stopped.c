/* Works for a while, prints its pid, and works on for much longer than any test waits. */
#include "spin.h"

#include <stdio.h>
#include <unistd.h>

FRAME void work(double seconds)
{
    SPIN_SECONDS(seconds);
}

int main(void)
{
    work(0.4);
    printf("%d\n", (int)getpid());
    fflush(stdout);
    work(300);
    return 0;
}
