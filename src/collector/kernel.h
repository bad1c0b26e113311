/* Describes the running kernel and its drivers to the stream, once a sample has reached them. */
#pragma once

#include "stream/encoder.h"

struct kernel_view {
    uint64_t checked_ns;
    uint64_t layout; /* changes when a driver is loaded or removed */
    uint64_t text_start;
};

/* Call before encoding a kernel chain. Cheap unless it is time to look again. */
void kernel_view_update(struct kernel_view *view, struct encoder *encoder, struct chain chain,
                        uint64_t now_ns);
