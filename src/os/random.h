#pragma once

#include <stdint.h>

/* One that no other user or machine can guess. */
uint64_t random_u64(void);
