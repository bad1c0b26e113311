/* render spends three parts in a header's loop, one in its own and two in a callee. */
#include "mixer.h"

FRAME void shade(void)
{
    SPIN(2000000);
}

FRAME void render(void)
{
    /* Neither this brace } nor the next ends the function. */
    __asm__ volatile("" : : "r"("}"));
    mix();         /* calls mix */
    SPIN(1000000); /* render's hot line */
    shade();       /* calls shade */
} /* render ends */

int main(void)
{
    FOR_SECONDS (0.6)
        render();
    return 0;
}
