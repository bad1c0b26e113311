/* Sleeps between bursts of work that are far shorter than a ptrace sampler's interval. */
#include "spin.h"

#include <unistd.h>

FRAME void burst(void)
{
    SPIN(2000000);
}

int main(void)
{
    FOR_SECONDS (0.5) {
        burst();
        usleep(3000);
    }
    return 0;
}
