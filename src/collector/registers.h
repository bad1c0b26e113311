/* Where this machine's kernel puts a thread's registers, and which DWARF number each has. */
#pragma once

#include "base/reader.h"
#include "stream/arch.h"

/* The architecture that this collector was built for. */
const struct arch *native_arch(void);
uint64_t perf_register_mask(void);
/* Reads a sample's registers. Returns their architecture, or NULL if it is not one of ours. */
const struct arch *perf_registers_read(struct reader *sample, bool is_32_bit,
                                       struct registers *out);
