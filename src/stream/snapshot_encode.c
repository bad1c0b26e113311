#include "stream/snapshot_layout.h"

#include "stream/filter.h"
#include "stream/sieve.h"

void snapshot_memory_cleanup(struct snapshot_memory *memory)
{
    free(memory->registers.items);
    free(memory->words.items);
    *memory = (struct snapshot_memory){0};
}

/* Words are compared by address, which means nothing if the two snapshots are out of step. */
static bool can_follow(const struct snapshot_extent *last, const struct arch *arch, uint64_t start)
{
    return last->arch == arch && ((start - last->start) & (arch->word_size - 1U)) == 0;
}

static void encode_extent(struct buffer *out, const struct snapshot *snapshot,
                          struct snapshot_memory *memory)
{
    struct snapshot_extent *last = &memory->extent;
    uint64_t sp = snapshot->registers.values[snapshot->arch->sp_register];
    uint64_t flags = (uint64_t)snapshot->end << END_SHIFT;
    if (!can_follow(last, snapshot->arch, snapshot->start)) {
        snapshot_memory_cleanup(memory);
        flags |= IS_WHOLE;
    }
    if (snapshot->is_filtered)
        flags |= IS_FILTERED;
    if (snapshot->start + snapshot->size == last->start + last->size)
        flags |= SAME_END;
    else if (snapshot->size == last->size)
        flags |= SAME_SIZE;
    if (snapshot->start != sp)
        flags |= STARTS_OFF_SP;
    buffer_varint(out, flags);
    if (flags & IS_WHOLE)
        buffer_varint(out, snapshot->arch->id);
    buffer_delta(out, sp - last->sp);
    if (flags & STARTS_OFF_SP)
        buffer_delta(out, snapshot->start - sp);
    if (!(flags & (SAME_END | SAME_SIZE)))
        buffer_varint(out, snapshot->size);
    *last = (struct snapshot_extent){snapshot->arch, sp, snapshot->start, snapshot->size};
}

static void remember(word_list *remembered, const word_list *words)
{
    vector_reserve(remembered, words->count);
    remembered->count = words->count;
    if (words->count)
        memcpy(remembered->items, words->items, words->count * sizeof *words->items);
}

void snapshot_encode(struct buffer *out, const struct snapshot *snapshot, struct code_namer namer,
                     struct snapshot_memory *memory, word_list *scratch)
{
    if (snapshot->arch->signs_pointers)
        namer.address_mask = address_space_mask(namer.space);
    encode_extent(out, snapshot, memory);

    struct word_layout layout = register_layout(snapshot->arch, memory->extent.sp);
    filter_registers(snapshot, &namer, scratch);
    words_encode(out, &layout, &memory->registers, scratch, &namer);
    remember(&memory->registers, scratch);

    layout = memory_layout(&memory->extent);
    filter_stack(snapshot, &namer, sieve_is_available(), scratch);
    words_encode(out, &layout, &memory->words, scratch, &namer);
    remember(&memory->words, scratch);
}

void chain_encode(struct buffer *out, struct chain chain, const struct code_namer *namer,
                  word_list *scratch)
{
    scratch->count = 0;
    for (size_t i = 0; i < chain.count; i++)
        vector_push(scratch, (struct stack_word){i * chain_layout.word_size, chain.addresses[i]});
    words_encode(out, &chain_layout, &no_words, scratch, namer);
}
