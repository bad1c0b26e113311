#include "image/frame_ranges.h"

#include "base/sort.h"
#include "image/frame_table.h"

#include <dwarf.h>

static struct section section_or_segment(struct image *image, const char *name, uint32_t type)
{
    return elf_nextscn(image->elf, NULL) ? image_section(image, name) : image_segment(image, type);
}

struct section image_eh_frame_header(struct image *image)
{
    return section_or_segment(image, ".eh_frame_hdr", PT_GNU_EH_FRAME);
}

struct section image_exidx(struct image *image)
{
    return section_or_segment(image, ".ARM.exidx", PT_ARM_EXIDX);
}

struct section image_eh_frame(struct image *image)
{
    if (elf_nextscn(image->elf, NULL))
        return image_section(image, ".eh_frame");
    struct section header = image_eh_frame_header(image);
    struct reader reader = reader_at(header.bytes, 1);
    uint8_t encoding = reader_u8(&reader);
    reader_u16(&reader);
    if (reader.failed)
        return (struct section){0};
    size_t word_size = frame_table_of(image, header, true).word_size;
    struct section table = {.elf_addr = frame_read_address(&reader, encoding, word_size, header)};
    table.bytes = image_bytes_at(image, table.elf_addr);
    /* Only its terminator says where the table ends. */
    struct reader entries = reader_of(table.bytes);
    for (uint32_t length = 1; length && entries.left;)
        reader_bytes(&entries, length = reader_u32(&entries));
    table.bytes.size -= entries.left;
    return table;
}

struct section image_extab(struct image *image)
{
    enum { LONGEST_ENTRY = 1032 };
    if (elf_nextscn(image->elf, NULL))
        return image_section(image, ".ARM.extab");
    struct section index = image_exidx(image);
    uint64_t first = UINT64_MAX, last = 0;
    for (size_t offset = 4; offset + 4 <= index.bytes.size; offset += EXIDX_ENTRY_SIZE) {
        struct reader entry = reader_at(index.bytes, offset);
        uint32_t word = reader_u32(&entry);
        if (word != EXIDX_CANNOT_UNWIND && !(word >> 31)) {
            first = MIN(first, exidx_target(index.elf_addr + offset, word));
            last = MAX(last, exidx_target(index.elf_addr + offset, word));
        }
    }
    struct bytes bytes = image_bytes_at(image, first);
    bytes.size = (size_t)MIN(bytes.size, last - first + LONGEST_ENTRY);
    return (struct section){first, bytes};
}

static bool has_instructions(struct reader body)
{
    while (body.left)
        if (reader_u8(&body) != DW_CFA_nop)
            return true;
    return false;
}

struct gathering {
    const struct image *image;
    range_list *described, *blank;
};

static void add_range(void *context, const struct frame_entry *entry)
{
    const struct gathering *gathering = context;
    if (is_discarded(gathering->image, entry->start))
        return;
    range_list *list = has_instructions(entry->rest) ? gathering->described : gathering->blank;
    vector_push(list, (struct range){entry->start, entry->end});
}

void frame_ranges_add(const struct image *image, struct section section, bool is_eh_frame,
                      range_list *described, range_list *blank)
{
    /* Entries take some fifty bytes each. Room that stays unused costs nothing. */
    vector_reserve(described, described->count + section.bytes.size / 32);
    struct frame_table table = frame_table_of(image, section, is_eh_frame);
    frame_table_each(&table, add_range, &(struct gathering){image, described, blank});
}

void ranges_merge(const range_list *first, const range_list *second, range_list *out)
{
    vector_reserve(out, first->count + second->count);
    for (size_t a = 0, b = 0; a < first->count || b < second->count;)
        out->items[out->count++] =
            b == second->count ||
                    (a < first->count && first->items[a].start <= second->items[b].start)
                ? first->items[a++]
                : second->items[b++];
}

/* A linker lists entries nearly in order, but moves cold and start-up code to the front. */
void ranges_sort(range_list *ranges)
{
    SCOPED(vector) range_list strays = {0};
    size_t kept = 0;
    FOR_EACH (range, ranges) {
        if (kept && range->start < ranges->items[kept - 1].start)
            vector_push(&strays, *range);
        else
            ranges->items[kept++] = *range;
    }
    vector_sort_by(&strays, start);
    while (strays.count) {
        struct range *place = &ranges->items[kept + strays.count - 1];
        *place = kept && ranges->items[kept - 1].start > vector_last(&strays)->start
                     ? ranges->items[--kept]
                     : strays.items[--strays.count];
    }
}
