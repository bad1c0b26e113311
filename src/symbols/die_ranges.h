/* The code that an entry of the debug information covers. */
#pragma once

#include "image/frame_ranges.h"
#include "symbols/split_dwarf.h"

/* A split unit's addresses stay in the binary, where libdw does not look for a unit found by us. */
struct split_ranges {
    struct bytes entries;
    struct bytes addresses; /* .debug_addr, from the unit's base on */
    struct bytes lists;     /* what an offset counts from */
    struct bytes offsets;   /* the table that DW_FORM_rnglistx indexes, and what follows it */
    uint64_t base_addr;
    uint16_t version;
    uint8_t address_size, offset_size;
};

struct split_ranges split_ranges_of(struct image *image, Dwarf_Die *skeleton,
                                    const struct split_unit *unit);
/*
 * Replaces `out`, in the entry's own order. `split` is NULL unless its unit is split. False if the
 * ranges are damaged.
 */
bool die_ranges(Dwarf_Die *die, const struct split_ranges *split, range_list *out);
