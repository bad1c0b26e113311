/* .debug_aranges (DWARF 5, section 6.1.2), which says where a unit's code is without its entries.
 */
#pragma once

#include "image/frame_ranges.h"

struct unit_range {
    uint64_t unit_offset; /* of its header */
    struct range range;
};

typedef VECTOR(struct unit_range) unit_range_list;

/* Sorted by unit. Any unit may be missing, and all are if the section is damaged. */
void unit_ranges_read(struct bytes section, unit_range_list *out);
