#include "symbols/die_ranges.h"

#include <dwarf.h>

static struct bytes bytes_from(struct bytes bytes, uint64_t offset)
{
    struct reader reader = reader_at(bytes, offset);
    return reader_bytes(&reader, reader.left);
}

/* The section from where the skeleton's attribute points. */
static struct bytes share_of(struct image *image, const char *section, Dwarf_Die *skeleton,
                             unsigned base_attribute)
{
    Dwarf_Attribute attribute;
    Dwarf_Word base = 0;
    dwarf_formudata(dwarf_attr(skeleton, base_attribute, &attribute), &base);
    return bytes_from(image_section(image, section).bytes, base);
}

struct split_ranges split_ranges_of(struct image *image, Dwarf_Die *skeleton,
                                    const struct split_unit *unit)
{
    struct split_ranges split = {.entries = unit->entries};
    Dwarf_Attribute low;
    dwarf_cu_info(skeleton->cu, &split.version, NULL, NULL, NULL, NULL, &split.address_size,
                  &split.offset_size);
    split.address_size = MIN(split.address_size, 8);
    dwarf_formaddr(dwarf_attr(skeleton, DW_AT_low_pc, &low), &split.base_addr);
    split.addresses = share_of(image, ".debug_addr", skeleton,
                               split.version < 5 ? DW_AT_GNU_addr_base : DW_AT_addr_base);
    if (split.version < 5) {
        split.lists = share_of(image, ".debug_ranges", skeleton, DW_AT_GNU_ranges_base);
    } else if (unit->range_lists.size) {
        split.lists = unit->range_lists;
        split.offsets = bytes_from(split.lists, split.offset_size == 8 ? 20 : 12);
    } else { /* GCC before 11 */
        split.lists = image_section(image, ".debug_rnglists").bytes;
        split.offsets = share_of(image, ".debug_rnglists", skeleton, DW_AT_rnglists_base);
    }
    return split;
}

/* Fails `owner`, the reader that gave the index, if the table is too short. */
static uint64_t table_entry(struct bytes table, uint64_t index, size_t size, struct reader *owner)
{
    struct reader reader = reader_at(table, MIN(index, table.size) * size);
    uint64_t value = reader_uint(&reader, size);
    if (reader.failed)
        reader_fail(owner);
    return value;
}

static uint64_t read_indexed_address(const struct split_ranges *split, struct reader *reader)
{
    return table_entry(split->addresses, reader_varint(reader), split->address_size, reader);
}

static struct reader value_of(const struct split_ranges *split, const Dwarf_Attribute *attribute)
{
    return reader_at(split->entries, (uintptr_t)attribute->valp - (uintptr_t)split->entries.data);
}

static bool read_address(const struct split_ranges *split, const Dwarf_Attribute *attribute,
                         uint64_t *out)
{
    struct reader value = value_of(split, attribute);
    unsigned form = attribute->form;
    if (form == DW_FORM_addrx || form == DW_FORM_GNU_addr_index)
        *out = read_indexed_address(split, &value);
    else if (form >= DW_FORM_addrx1 && form <= DW_FORM_addrx4)
        *out = table_entry(split->addresses, reader_uint(&value, form - DW_FORM_addrx1 + 1),
                           split->address_size, &value);
    else
        return false;
    return !value.failed;
}

/* DWARF 4, section 2.17.3. */
static bool read_pairs(const struct split_ranges *split, struct reader list, range_list *out)
{
    uint64_t base = split->base_addr, base_mark = split->address_size < 8 ? UINT32_MAX : UINT64_MAX;
    for (;;) {
        uint64_t start = reader_uint(&list, split->address_size),
                 end = reader_uint(&list, split->address_size);
        if (list.failed || (!start && !end))
            return !list.failed;
        if (start == base_mark)
            base = end;
        else
            vector_push(out, (struct range){base + start, base + end});
    }
}

/* DWARF 5, section 2.17.3. */
static bool read_list(const struct split_ranges *split, struct reader list, range_list *out)
{
    uint64_t base = split->base_addr;
    for (uint8_t kind; (kind = reader_u8(&list)) != DW_RLE_end_of_list;) {
        uint64_t start = kind < DW_RLE_offset_pair    ? read_indexed_address(split, &list)
                         : kind == DW_RLE_offset_pair ? base + reader_varint(&list)
                                                      : reader_uint(&list, split->address_size);
        if (kind == DW_RLE_base_addressx || kind == DW_RLE_base_address)
            base = start;
        else if (kind == DW_RLE_startx_endx)
            vector_push(out, (struct range){start, read_indexed_address(split, &list)});
        else if (kind == DW_RLE_startx_length || kind == DW_RLE_start_length)
            vector_push(out, (struct range){start, start + reader_varint(&list)});
        else if (kind == DW_RLE_offset_pair)
            vector_push(out, (struct range){start, base + reader_varint(&list)});
        else if (kind == DW_RLE_start_end)
            vector_push(out, (struct range){start, reader_uint(&list, split->address_size)});
        else
            return false;
    }
    return !list.failed;
}

static bool read_listed(const struct split_ranges *split, const Dwarf_Attribute *ranges,
                        range_list *out)
{
    struct reader value = value_of(split, ranges);
    struct reader list =
        ranges->form == DW_FORM_rnglistx
            ? reader_at(split->offsets, table_entry(split->offsets, reader_varint(&value),
                                                    split->offset_size, &value))
            : reader_at(split->lists, reader_uint(&value, split->offset_size));
    return !value.failed && (split->version < 5 ? read_pairs : read_list)(split, list, out);
}

static bool read_split(Dwarf_Die *die, const struct split_ranges *split, range_list *out)
{
    Dwarf_Attribute low, high, ranges;
    if (dwarf_attr(die, DW_AT_ranges, &ranges))
        return read_listed(split, &ranges, out);
    if (!dwarf_attr(die, DW_AT_low_pc, &low) || !dwarf_attr(die, DW_AT_high_pc, &high))
        return true;
    struct range range;
    Dwarf_Word size;
    if (!read_address(split, &low, &range.start))
        return false;
    if (!read_address(split, &high, &range.end)) {
        if (dwarf_formudata(&high, &size) != 0)
            return false;
        range.end = range.start + size;
    }
    vector_push(out, range);
    return true;
}

bool die_ranges(Dwarf_Die *die, const struct split_ranges *split, range_list *out)
{
    out->count = 0;
    if (split)
        return read_split(die, split, out);
    Dwarf_Addr base, start, end;
    ptrdiff_t offset = 0;
    while ((offset = dwarf_ranges(die, offset, &base, &start, &end)) > 0)
        vector_push(out, (struct range){start, end});
    return offset == 0;
}
