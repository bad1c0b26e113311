/* The loop that calls_header.c spends its time in. */
#pragma once

#include "spin.h"

static inline __attribute__((always_inline)) void from_header(void)
{
    SPIN_SECONDS(0.2); /* the header's hot line */
}
