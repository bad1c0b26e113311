/* Three phases. Before each, and at the end, it prints its pid and waits for a line of input. */
#include "spin.h"

#include <stdio.h>
#include <unistd.h>

FRAME void first_phase(void)
{
    SPIN_SECONDS(0.2);
}

FRAME void middle_phase(void)
{
    SPIN_SECONDS(0.2);
}

FRAME void last_phase(void)
{
    SPIN_SECONDS(0.2);
}

static void wait_for_line(void)
{
    printf("%d\n", (int)getpid());
    fflush(stdout);
    getchar();
}

int main(void)
{
    wait_for_line();
    first_phase();
    wait_for_line();
    middle_phase();
    wait_for_line();
    last_phase();
    wait_for_line();
    return 0;
}
