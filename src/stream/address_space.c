#include "stream/address_space.h"

static void hint_range(struct address_space *space, uint64_t start, uint64_t end)
{
    uint64_t first = start >> CODE_HINT_SHIFT, last = (end - 1) >> CODE_HINT_SHIFT;
    for (uint64_t granule = first; granule <= last && granule - first < CODE_HINT_BITS; granule++)
        space->code_hint[granule % CODE_HINT_BITS / 32] |= 1U << granule % 32;
}

static struct mapping mapping_piece(struct mapping whole, uint64_t start, uint64_t end)
{
    return (struct mapping){.start = start,
                            .end = end,
                            .file_offset = whole.file_offset + (start - whole.start),
                            .module = whole.module};
}

static bool mapping_repeats(const struct mapping *old, const struct mapping *added)
{
    return old && added->end <= old->end && old->module == added->module &&
           old->file_offset - old->start == added->file_offset - added->start;
}

void address_space_insert(struct address_space *space, struct mapping mapping)
{
    if (mapping.end <= mapping.start ||
        mapping_repeats(address_space_find(space, mapping.start), &mapping))
        return;
    const struct mapping *old = space->mappings.items;
    size_t first = vector_count_up_to(&space->mappings, end, mapping.start);
    size_t past = vector_count_up_to(&space->mappings, start, mapping.end - 1);
    struct mapping pieces[3];
    size_t count = 0;
    if (first < past && old[first].start < mapping.start)
        pieces[count++] = mapping_piece(old[first], old[first].start, mapping.start);
    pieces[count++] = mapping_piece(mapping, mapping.start, mapping.end);
    if (first < past && old[past - 1].end > mapping.end)
        pieces[count++] = mapping_piece(old[past - 1], mapping.end, old[past - 1].end);
    vector_splice(&space->mappings, first, past - first, count);
    memcpy(space->mappings.items + first, pieces, count * sizeof *pieces);
    hint_range(space, mapping.start, mapping.end);
    space->changes++;
}

struct mapping *address_space_find(const struct address_space *space, uint64_t runtime_addr)
{
    size_t count = vector_count_up_to(&space->mappings, start, runtime_addr);
    if (!count || runtime_addr >= space->mappings.items[count - 1].end)
        return NULL;
    return &space->mappings.items[count - 1];
}

uint64_t address_space_mask(const struct address_space *space)
{
    if (!space->mappings.count)
        return UINT64_MAX;
    return UINT64_MAX >> __builtin_clzll((vector_last(&space->mappings)->end - 1) | 1);
}

void address_space_cleanup(struct address_space *space)
{
    vector_free(&space->mappings);
}
