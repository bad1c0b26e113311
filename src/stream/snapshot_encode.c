#include "stream/snapshot_layout.h"

#include "stream/filter.h"
#include "stream/sieve.h"

/* Words are compared by address, which means nothing if the two snapshots are out of step. */
static bool can_follow(const struct snapshot_memory *memory, const struct arch *arch,
                       uint64_t start)
{
    return memory->arch == arch && ((start - memory->start) & (arch->word_size - 1U)) == 0;
}

static void encode_extent(struct buffer *out, const struct snapshot *snapshot,
                          struct snapshot_memory *memory)
{
    uint64_t sp = snapshot->registers.values[snapshot->arch->sp_register];
    uint64_t flags = (uint64_t)snapshot->end << END_SHIFT;
    if (!can_follow(memory, snapshot->arch, snapshot->start)) {
        snapshot_memory_cleanup(memory);
        flags |= IS_WHOLE;
    }
    if (snapshot->is_filtered)
        flags |= IS_FILTERED;
    if (snapshot->start + snapshot->size == memory->start + memory->size)
        flags |= SAME_END;
    else if (snapshot->size == memory->size)
        flags |= SAME_SIZE;
    if (snapshot->start != sp)
        flags |= STARTS_OFF_SP;
    buffer_varint(out, flags);
    if (flags & IS_WHOLE)
        buffer_varint(out, snapshot->arch->id);
    buffer_delta(out, sp - memory->sp);
    if (flags & STARTS_OFF_SP)
        buffer_delta(out, snapshot->start - sp);
    if (!(flags & (SAME_END | SAME_SIZE)))
        buffer_varint(out, snapshot->size);
    memory->arch = snapshot->arch;
    memory->sp = sp;
    memory->start = snapshot->start;
    memory->size = snapshot->size;
}

void snapshot_encode(struct buffer *out, const struct snapshot *snapshot, struct code_namer namer,
                     struct snapshot_memory *memory, word_list *scratch)
{
    if (snapshot->arch->signs_pointers)
        namer.address_mask = address_space_mask(namer.space);
    encode_extent(out, snapshot, memory);

    struct word_layout layout = register_layout(memory->arch, memory->sp);
    filter_registers(snapshot, &namer, scratch);
    words_encode(out, &layout, &memory->registers, scratch, &namer);
    remember(&memory->registers, scratch);

    layout = memory_layout(memory);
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
