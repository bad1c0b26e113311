#include "stream/snapshot_layout.h"

void snapshot_memory_cleanup(struct snapshot_memory *memory)
{
    free(memory->registers.items);
    free(memory->words.items);
    *memory = (struct snapshot_memory){0};
}

bool snapshot_is_newer(struct reader in)
{
    uint64_t flags = reader_varint(&in);
    return flags & ~(uint64_t)KNOWN_FLAGS || (flags >> END_SHIFT & END_MASK) > SNAPSHOT_STACK_END ||
           (flags & IS_WHOLE && reader_varint(&in) >= ARCH_COUNT);
}

static bool decode_extent(struct reader *in, uint64_t flags, struct snapshot_memory *memory)
{
    if (flags & IS_WHOLE) {
        snapshot_memory_cleanup(memory);
        memory->arch = arch_by_id(reader_varint(in));
    }
    uint64_t old_end = memory->start + memory->size;
    memory->sp += reader_delta(in);
    memory->start = memory->sp + (flags & STARTS_OFF_SP ? reader_delta(in) : 0);
    if (flags & SAME_END)
        memory->size = old_end - memory->start;
    else if (!(flags & SAME_SIZE))
        memory->size = reader_varint(in);
    return memory->arch && memory->size <= SNAPSHOT_MAX_SIZE &&
           memory->start + memory->size >= memory->start;
}

void snapshot_decode(struct reader *in, const u64_vector *mapping_starts,
                     struct snapshot_memory *memory, word_list *scratch, struct snapshot *snapshot)
{
    uint64_t old_start = memory->start, old_end = memory->start + memory->size;
    bool is_newer = snapshot_is_newer(*in);
    uint64_t flags = reader_varint(in);
    if (is_newer || !decode_extent(in, flags, memory)) {
        reader_fail(in);
        return;
    }
    struct word_layout layout = register_layout(memory->arch, memory->sp);
    words_update(in, &layout, &memory->registers, mapping_starts, scratch);
    layout = memory_layout(memory);
    uint64_t unchanged_from = words_update(in, &layout, &memory->words, mapping_starts, scratch);

    snapshot->arch = memory->arch;
    snapshot->is_filtered = flags & IS_FILTERED;
    snapshot->end = flags >> END_SHIFT & END_MASK;
    snapshot->start = memory->start;
    snapshot->size = memory->size;
    snapshot->memory = NULL;
    snapshot->words = &memory->words;
    snapshot->unchanged_from =
        flags & IS_WHOLE || layout.end != old_end ? UINT64_MAX : MAX(unchanged_from, old_start);
    snapshot->registers.pc = snapshot->registers.present = 0;
    FOR_EACH (word, &memory->registers) {
        unsigned slot = (unsigned)word->address >> __builtin_ctz(memory->arch->word_size);
        if (slot)
            registers_set(&snapshot->registers, slot - 1, word->value);
        else
            snapshot->registers.pc = word->value;
    }
    registers_set(&snapshot->registers, memory->arch->sp_register, memory->sp);
}

struct chain chain_decode(struct reader *in, const u64_vector *mapping_starts, word_list *scratch,
                          u64_vector *addresses)
{
    words_decode(in, &chain_layout, &no_words, mapping_starts, scratch);
    addresses->count = 0;
    FOR_EACH (word, scratch)
        vector_push(addresses, word->value);
    return (struct chain){addresses->items, addresses->count};
}
