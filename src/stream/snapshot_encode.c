#include "stream/snapshot_layout.h"

static inline bool passes_filter(uint64_t value, uint64_t sp, const struct code_namer *namer)
{
    uint64_t address = value & namer->address_mask;
    return is_near_stack(value, sp) || (address_space_may_hold(namer->space, address) &&
                                        address_space_find(namer->space, address));
}

static void gather_registers(const struct snapshot *snapshot, const struct code_namer *namer,
                             word_list *out)
{
    const struct arch *arch = snapshot->arch;
    const struct registers *registers = &snapshot->registers;
    uint64_t sp = registers->values[arch->sp_register];
    uint64_t always = snapshot->is_filtered ? arch->unfiltered_registers : UINT64_MAX;
    out->count = 0;
    vector_push(out, (struct stack_word){0, registers->pc});
    for (uint64_t left = registers->present & ~REGISTER_BIT(arch->sp_register); left;
         left &= left - 1) {
        uint64_t number = (uint64_t)__builtin_ctzll(left);
        uint64_t value = registers->values[number];
        /* Only this tells a new thread from its parent, at the end of clone. */
        bool is_zero_result = number == arch->result_register && !value;
        if (always & REGISTER_BIT(number) || is_zero_result || passes_filter(value, sp, namer))
            vector_push(out, (struct stack_word){(number + 1) * arch->word_size, value});
    }
}

/* A frame of V8's interpreter has its bytecode above its place in that, a tagged small number. */
static inline bool may_be_bytecode(uint64_t value, uint64_t below)
{
    return is_v8_object(value) && below && !(below & ~(UINT64_C(0xffffff) << 32));
}

/* Inlined once for each word size, so that a word is a single load. */
__attribute__((always_inline)) static inline void gather_words(const struct snapshot *snapshot,
                                                               const struct code_namer *namer,
                                                               size_t word_size, word_list *out)
{
    uint64_t sp = snapshot->registers.values[snapshot->arch->sp_register];
    size_t size = (size_t)snapshot->size;
    bool keeps_bytecode = namer->space->has_generated_code;
    uint64_t below = 0;
    out->count = 0;
    for (size_t offset = 0; offset + word_size <= size; offset += word_size) {
        uint64_t value = 0;
        memcpy(&value, snapshot->memory + offset, word_size);
        if (value && (!snapshot->is_filtered || passes_filter(value, sp, namer) ||
                      (keeps_bytecode && may_be_bytecode(value, below))))
            vector_push(out, (struct stack_word){snapshot->start + offset, value});
        below = value;
    }
}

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
    gather_registers(snapshot, &namer, scratch);
    words_encode(out, &layout, &memory->registers, scratch, &namer);
    remember(&memory->registers, scratch);

    layout = memory_layout(memory);
    if (snapshot->arch->word_size == 8)
        gather_words(snapshot, &namer, 8, scratch);
    else
        gather_words(snapshot, &namer, 4, scratch);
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
