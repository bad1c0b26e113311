/* A hot loop that is inlined into from_header.c. */
#pragma once

#include "spin.h"

static inline __attribute__((always_inline)) void mix(void)
{
    SPIN(3000000); /* mix's hot line */
}
