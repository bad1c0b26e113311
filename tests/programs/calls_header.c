/* Spends its time in a loop that is inlined from a header. */
#include "hot_header.h"

FRAME void caller(void)
{
    from_header();
}

int main(void)
{
    caller();
    return 0;
}
