/* One line of `perf script`, whose fields come in a fixed order, but any of which may be left out.
 */
#pragma once

#include "formats/text_lines.h"

enum { SCRIPT_ADDRESS_WIDTH = 16 };

/* Both borrow from the line. */
struct script_frame {
    uint64_t address;
    struct bytes symbol, module, file;
    uint32_t line;
    bool is_inlined;
};

struct script_heading {
    struct bytes command, event;
    uint32_t pid, tid, cpu;
    uint64_t time_ns, period;
    bool has_tid, has_cpu, has_time, has_period;
    bool has_frame; /* on the same line, as when there are no call chains */
    struct script_frame frame;
};

/* "ADDRESS SYMBOL+OFFSET (MODULE)". */
bool script_frame_read(const char *text, struct script_frame *frame);
/* "FILE:LINE", or what stands for an unknown one, below a frame. */
bool script_source_read(const char *text, struct script_frame *frame);
/* Any text gives one; the caller judges whether it has enough fields to be a sample's. */
struct script_heading script_heading_read(const char *text);
