/* three_to_one [SECONDS]: spends its time 3:1 in heavy and light, both called by run_rounds. */
#include "spin.h"

#include <stdlib.h>

FRAME void heavy(unsigned long count)
{
    SPIN(3 * count); /* heavy's hot line */
}

FRAME void light(unsigned long count)
{
    SPIN(count); /* light's hot line */
}

FRAME void run_rounds(double seconds)
{
    /* Rounds differ in length, so that they cannot fall into step with the sampling timer. */
    unsigned long round = 0;
    FOR_SECONDS (seconds) {
        unsigned long count = 1500000 + round++ * 7919 % 101 * 10000;
        heavy(count);
        light(count);
    }
}

int main(int count, char **arguments)
{
    run_rounds(count > 1 ? strtod(arguments[1], NULL) : 1);
    return 0;
}
