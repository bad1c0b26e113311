/* Spends much of its time in the vDSO. time() is short enough to stay in an exported function. */
#include "spin.h"

FRAME void ask_the_time(void)
{
    FOR_SECONDS (0.5)
        for (int i = 0; i < 100000; i++)
            time(NULL);
}

int main(void)
{
    ask_the_time();
    return 0;
}
