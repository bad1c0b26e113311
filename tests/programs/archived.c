/* A library of one function, called NAME, that needs no relocation. */
#include "spin.h"

FRAME void NAME(unsigned long count)
{
    SPIN(count); /* the library's hot line */
}
