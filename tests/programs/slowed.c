/* slowed [PARSE SOLVE PRINT [STATUS]]: spends so many seconds of CPU time in each function. */
#include "spin.h"

#include <stdlib.h>

/* In turns of a few samples each, as a program that works through its input does. */
enum { ROUNDS = 10 };

FRAME void parse(double end)
{
    while (thread_seconds() < end)
        SPIN(100000); /* parse's hot line */
}

FRAME void solve(double end)
{
    while (thread_seconds() < end)
        SPIN(100000); /* solve's hot line */
}

FRAME void print(double end)
{
    while (thread_seconds() < end)
        SPIN(100000); /* print's hot line */
}

int main(int count, char **arguments)
{
    void (*const steps[])(double) = {parse, solve, print};
    double end = thread_seconds();
    for (int round = 0; round < ROUNDS; round++)
        for (int step = 0; step < 3; step++)
            steps[step](end +=
                        (count > step + 1 ? strtod(arguments[step + 1], NULL) : 0.1) / ROUNDS);
    return count > 4 ? (int)strtol(arguments[4], NULL, 10) : 0;
}
