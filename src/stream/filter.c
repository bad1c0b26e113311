#include "stream/filter.h"

#include "stream/sieve.h"
#include "stream/snapshot.h"

/* So few that their words are still in the first cache when the suspects are looked at. */
enum { BLOCKS_AT_ONCE = 32 };

struct filter {
    const struct snapshot *snapshot;
    const struct address_space *space;
    uint64_t sp, address_mask;
    uint64_t code_start, code_size; /* the last mapping found: a caller is often in the same */
};

static struct filter filter_of(const struct snapshot *snapshot, const struct code_namer *namer)
{
    return (struct filter){.snapshot = snapshot,
                           .space = namer->space,
                           .sp = snapshot->registers.values[snapshot->arch->sp_register],
                           .address_mask = namer->address_mask};
}

static bool find_code(struct filter *filter, uint64_t address)
{
    if (!address_space_may_hold(filter->space, address))
        return false;
    const struct mapping *mapping = address_space_find(filter->space, address);
    if (mapping) {
        filter->code_start = mapping->start;
        filter->code_size = mapping->end - mapping->start;
    }
    return mapping;
}

static inline bool passes_filter(struct filter *filter, uint64_t value)
{
    uint64_t address = value & filter->address_mask;
    /* Stack and code pointers come in no order, so one branch for both is far easier to predict. */
    bool is_known = is_near_stack(value, filter->sp);
    is_known |= address - filter->code_start < filter->code_size;
    return is_known || find_code(filter, address);
}

void filter_registers(const struct snapshot *snapshot, const struct code_namer *namer,
                      word_list *out)
{
    const struct arch *arch = snapshot->arch;
    const struct registers *registers = &snapshot->registers;
    struct filter filter = filter_of(snapshot, namer);
    uint64_t always = snapshot->is_filtered ? arch->unfiltered_registers : UINT64_MAX;
    out->count = 0;
    vector_push(out, (struct stack_word){0, registers->pc});
    for (uint64_t left = registers->present & ~REGISTER_BIT(arch->sp_register); left;
         left &= left - 1) {
        uint64_t number = (uint64_t)__builtin_ctzll(left);
        uint64_t value = registers->values[number];
        /* Only this tells a new thread from its parent, at the end of clone. */
        bool is_zero_result = number == arch->result_register && !value;
        if (always & REGISTER_BIT(number) || is_zero_result || passes_filter(&filter, value))
            vector_push(out, (struct stack_word){(number + 1) * arch->word_size, value});
    }
}

static inline uint64_t word_at(const uint8_t *place, size_t word_size)
{
    uint64_t wide;
    uint32_t narrow;
    if (word_size == sizeof wide)
        return memcpy(&wide, place, sizeof wide), wide;
    return memcpy(&narrow, place, sizeof narrow), narrow;
}

/* A frame of V8's interpreter has its bytecode above its place in that, a tagged small number. */
static bool may_be_bytecode(const struct filter *filter, size_t offset, uint64_t value)
{
    size_t word_size = filter->snapshot->arch->word_size;
    if (!filter->space->has_generated_code || !is_v8_object(value) || !offset)
        return false;
    uint64_t below = word_at(filter->snapshot->memory + offset - word_size, word_size);
    return below && !(below & ~(UINT64_C(0xffffff) << 32));
}

/* Adds what passes of the block's words that have a bit. */
static void filter_block(struct filter *filter, size_t block_offset, uint32_t suspects,
                         word_list *out)
{
    const struct snapshot *snapshot = filter->snapshot;
    const uint8_t *memory = snapshot->memory;
    size_t word_size = snapshot->arch->word_size;
    uint64_t start = snapshot->start;
    bool keeps_all = !snapshot->is_filtered;
    vector_reserve(out, out->count + SIEVE_BLOCK_WORDS);
    struct stack_word *next = out->items + out->count;
    for (; suspects; suspects &= suspects - 1) {
        size_t offset = block_offset + (size_t)__builtin_ctz(suspects) * word_size;
        uint64_t value = word_at(memory + offset, word_size);
        if (value &&
            (keeps_all || passes_filter(filter, value) || may_be_bytecode(filter, offset, value)))
            *next++ = (struct stack_word){start + offset, value};
    }
    out->count = (size_t)(next - out->items);
}

void filter_stack(const struct snapshot *snapshot, const struct code_namer *namer, bool uses_sieve,
                  word_list *out)
{
    struct filter filter = filter_of(snapshot, namer);
    size_t word_size = snapshot->arch->word_size, word_count = (size_t)snapshot->size / word_size;
    size_t sifted = uses_sieve && snapshot->is_filtered ? word_count / SIEVE_BLOCK_WORDS : 0;
    uint32_t batch[BLOCKS_AT_ONCE];
    out->count = 0;
    for (size_t block = 0; block * SIEVE_BLOCK_WORDS < word_count; block++) {
        size_t first = block * SIEVE_BLOCK_WORDS, offset = first * word_size;
        if (block < sifted && block % BLOCKS_AT_ONCE == 0)
            sieve_sift(snapshot, namer, offset, MIN(sifted - block, BLOCKS_AT_ONCE), batch);
        uint32_t suspects = block < sifted ? batch[block % BLOCKS_AT_ONCE] : UINT32_MAX;
        if (word_count - first < SIEVE_BLOCK_WORDS)
            suspects >>= SIEVE_BLOCK_WORDS - (word_count - first);
        if (suspects)
            filter_block(&filter, offset, suspects, out);
    }
}
