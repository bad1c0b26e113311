#include "stream/address_space.h"

/* Adds a span, and makes room for it by joining the two that are closest. */
static void cover(struct address_space *space, struct code_span added)
{
    struct code_span spans[CODE_SPAN_COUNT + 1];
    memcpy(spans, space->code_spans, sizeof space->code_spans);
    size_t at = CODE_SPAN_COUNT;
    for (; at && spans[at - 1].start > added.start; at--)
        spans[at] = spans[at - 1];
    spans[at] = added;
    uint64_t least_gap = UINT64_MAX;
    for (size_t i = 0; i < CODE_SPAN_COUNT; i++) {
        uint64_t gap = spans[i + 1].start - MIN(spans[i].end, spans[i + 1].start);
        if (gap < least_gap)
            least_gap = gap, at = i;
    }
    if (spans[0].end)
        spans[at + 1] = (struct code_span){spans[at].start, MAX(spans[at].end, spans[at + 1].end)};
    else
        at = 0;
    for (size_t i = 0; i < CODE_SPAN_COUNT; i++)
        space->code_spans[i] = spans[i + (i >= at)];
}

static struct mapping mapping_piece(struct mapping whole, uint64_t start, uint64_t end)
{
    return (struct mapping){.start = start,
                            .end = end,
                            .file_offset = whole.file_offset + (start - whole.start),
                            .module = whole.module};
}

struct address_space address_space_copy(const struct address_space *space)
{
    struct address_space copy = {.changes = space->changes};
    memcpy(copy.code_spans, space->code_spans, sizeof copy.code_spans);
    vector_reserve(&copy.mappings, space->mappings.count);
    FOR_EACH (mapping, &space->mappings)
        copy.mappings.items[copy.mappings.count++] =
            mapping_piece(*mapping, mapping->start, mapping->end);
    return copy;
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
    cover(space, (struct code_span){mapping.start, mapping.end});
    memset(space->guesses, 0, sizeof space->guesses);
    space->changes++;
}

struct mapping *address_space_find(const struct address_space *space, uint64_t runtime_addr)
{
    size_t count = vector_count_up_to(&space->mappings, start, runtime_addr);
    if (!count || runtime_addr >= space->mappings.items[count - 1].end)
        return NULL;
    return &space->mappings.items[count - 1];
}

struct mapping *address_space_learn(struct address_space *space, uint64_t runtime_addr)
{
    struct mapping *mapping = address_space_find(space, runtime_addr);
    if (mapping)
        space->guesses[(runtime_addr >> GUESS_SHIFT) % GUESS_COUNT] =
            (uint16_t)(mapping - space->mappings.items);
    return mapping;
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
