#include "symbols/unit_ranges.h"

#include "base/sort.h"

static bool read_set(struct reader *section, unit_range_list *out)
{
    size_t start = section->left;
    uint64_t length = reader_u32(section);
    size_t offset_size = length == UINT32_MAX ? 8 : 4;
    struct reader set =
        reader_of(reader_bytes(section, length == UINT32_MAX ? reader_u64(section) : length));
    uint16_t version = reader_u16(&set);
    uint64_t unit_offset = reader_uint(&set, offset_size);
    size_t address_size = reader_u8(&set), segment_size = reader_u8(&set);
    if (set.failed || version != 2 || segment_size || (address_size != 4 && address_size != 8))
        return false;
    /* The pairs are aligned to their own size, from the start of the set. */
    size_t header_size = start - section->left - set.left;
    reader_bytes(&set, -header_size % (2 * address_size));
    /* To the set's end: discarded code can look like the pair of zeros that closes it. */
    while (set.left) {
        uint64_t elf_addr = reader_uint(&set, address_size), size = reader_uint(&set, address_size);
        if (size)
            vector_push(out, (struct unit_range){unit_offset, {elf_addr, elf_addr + size}});
    }
    return !set.failed;
}

void unit_ranges_read(struct bytes section, unit_range_list *out)
{
    for (struct reader reader = reader_of(section); reader.left;) {
        if (!read_set(&reader, out)) {
            out->count = 0;
            return;
        }
    }
    vector_sort_by(out, unit_offset);
}
