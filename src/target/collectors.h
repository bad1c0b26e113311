/* Choosing among the embedded collectors. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "target/embedded.h"

/*
 * `machine` is what `uname -m` prints. A 64-bit kernel gets the 64-bit collector even if a 32-bit
 * login sees another name, since only that one can sample programs of both sizes.
 */
MUST_USE struct error *collector_choose(const char *target_name, const char *machine,
                                        bool has_64_bit_kernel,
                                        const struct embedded_collector **out);
struct bytes collector_bytes(const struct embedded_collector *collector);
