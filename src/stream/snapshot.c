#include "stream/snapshot_layout.h"

void snapshot_history_cleanup(struct snapshot_history *history)
{
    free(history->registers.block);
    free(history->stack.block);
    *history = (struct snapshot_history){0};
}

bool snapshot_is_newer(struct reader in)
{
    uint64_t flags = reader_varint(&in);
    return flags & ~(uint64_t)KNOWN_FLAGS || (flags >> END_SHIFT & END_MASK) > SNAPSHOT_STACK_END ||
           (flags & IS_WHOLE && reader_varint(&in) >= ARCH_COUNT);
}

static bool decode_extent(struct reader *in, uint64_t flags, struct snapshot_history *history)
{
    struct snapshot_extent *extent = &history->extent;
    if (flags & IS_WHOLE) {
        word_window_clear(&history->registers);
        word_window_clear(&history->stack);
        *extent = (struct snapshot_extent){.arch = arch_by_id(reader_varint(in))};
    }
    uint64_t old_end = extent->start + extent->size;
    extent->sp += reader_delta(in);
    extent->start = extent->sp + (flags & STARTS_OFF_SP ? reader_delta(in) : 0);
    if (flags & SAME_END)
        extent->size = old_end - extent->start;
    else if (!(flags & SAME_SIZE))
        extent->size = reader_varint(in);
    return extent->arch && extent->size <= SNAPSHOT_MAX_SIZE &&
           extent->start + extent->size >= extent->start;
}

void snapshot_decode(struct reader *in, const u64_vector *mapping_starts,
                     struct snapshot_history *history, word_list *scratch,
                     struct snapshot *snapshot)
{
    const struct snapshot_extent *extent = &history->extent;
    uint64_t old_start = extent->start, old_end = extent->start + extent->size;
    bool is_newer = snapshot_is_newer(*in);
    uint64_t flags = reader_varint(in);
    if (is_newer || !decode_extent(in, flags, history)) {
        reader_fail(in);
        return;
    }
    struct word_layout layout = register_layout(extent->arch, extent->sp);
    words_update(in, &layout, &history->registers, mapping_starts, scratch);
    layout = memory_layout(extent);
    uint64_t unchanged_from = words_update(in, &layout, &history->stack, mapping_starts, scratch);

    snapshot->arch = extent->arch;
    snapshot->is_filtered = flags & IS_FILTERED;
    snapshot->end = flags >> END_SHIFT & END_MASK;
    snapshot->start = extent->start;
    snapshot->size = extent->size;
    snapshot->memory = NULL;
    snapshot->words = &history->stack.words;
    snapshot->unchanged_from =
        flags & IS_WHOLE || layout.end != old_end ? UINT64_MAX : MAX(unchanged_from, old_start);
    snapshot->registers.pc = snapshot->registers.present = 0;
    FOR_EACH (word, &history->registers.words) {
        unsigned slot = (unsigned)word->address >> __builtin_ctz(extent->arch->word_size);
        if (slot)
            registers_set(&snapshot->registers, slot - 1, word->value);
        else
            snapshot->registers.pc = word->value;
    }
    registers_set(&snapshot->registers, extent->arch->sp_register, extent->sp);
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
