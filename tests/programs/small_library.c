/* A shared library whose hot static function lies just after an exported one. */
#include "spin.h"

FRAME int exported_neighbour(int value)
{
    return value + 1;
}

static FRAME void hidden_work(void)
{
    SPIN_SECONDS(0.2);
}

FRAME void library_work(void)
{
    hidden_work();
}
