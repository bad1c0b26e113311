#include "stream/snapshot.h"

enum {
    IS_WHOLE = 1 << 0,
    IS_FILTERED = 1 << 1,
    SAME_END = 1 << 2,
    SAME_SIZE = 1 << 3,
    END_SHIFT = 4,
    END_MASK = 3,
    STARTS_OFF_SP = 1 << 6,
    KNOWN_FLAGS = (1 << 7) - 1,
};

#define SNAPSHOT_MAX_SIZE (UINT64_C(1) << 30)

/* A chain is a list of 8-byte words at addresses 0, 8, 16 and so on. */
static const struct word_layout chain_layout = {.end = SNAPSHOT_MAX_SIZE, .word_size = 8};
static const word_list no_words;

void snapshot_memory_cleanup(struct snapshot_memory *memory)
{
    free(memory->registers.items);
    free(memory->words.items);
    *memory = (struct snapshot_memory){0};
}

/* The pc takes slot 0 and register n slot n + 1. */
static struct word_layout register_layout(const struct arch *arch, uint64_t sp)
{
    return (struct word_layout){0, (REGISTER_LIMIT + UINT64_C(1)) * arch->word_size,
                                arch->word_size, sp, false};
}

static struct word_layout memory_layout(const struct snapshot_memory *memory)
{
    return (struct word_layout){memory->start, memory->start + memory->size,
                                memory->arch->word_size, memory->sp, true};
}

static void remember(word_list *remembered, const word_list *words)
{
    vector_reserve(remembered, words->count);
    remembered->count = words->count;
    if (words->count)
        memcpy(remembered->items, words->items, words->count * sizeof *words->items);
}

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
    bool is_newer = snapshot_is_newer(*in);
    uint64_t flags = reader_varint(in);
    if (is_newer || !decode_extent(in, flags, memory)) {
        reader_fail(in);
        return;
    }
    struct word_layout layout = register_layout(memory->arch, memory->sp);
    words_decode(in, &layout, &memory->registers, mapping_starts, scratch);
    remember(&memory->registers, scratch);
    layout = memory_layout(memory);
    words_decode(in, &layout, &memory->words, mapping_starts, scratch);
    remember(&memory->words, scratch);

    snapshot->arch = memory->arch;
    snapshot->is_filtered = flags & IS_FILTERED;
    snapshot->end = flags >> END_SHIFT & END_MASK;
    snapshot->start = memory->start;
    snapshot->size = memory->size;
    snapshot->memory = NULL;
    snapshot->words = &memory->words;
    snapshot->registers.pc = snapshot->registers.present = 0;
    FOR_EACH (word, &memory->registers) {
        unsigned slot = (unsigned)word->address / memory->arch->word_size;
        if (slot)
            registers_set(&snapshot->registers, slot - 1, word->value);
        else
            snapshot->registers.pc = word->value;
    }
    registers_set(&snapshot->registers, memory->arch->sp_register, memory->sp);
}

void chain_encode(struct buffer *out, struct chain chain, const struct code_namer *namer,
                  word_list *scratch)
{
    scratch->count = 0;
    for (size_t i = 0; i < chain.count; i++)
        vector_push(scratch, (struct stack_word){i * chain_layout.word_size, chain.addresses[i]});
    words_encode(out, &chain_layout, &no_words, scratch, namer);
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
