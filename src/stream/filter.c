#include "stream/filter.h"

#include "stream/sieve.h"
#include "stream/snapshot.h"

/* So few that their words are still in the first cache when the suspects are looked at. */
enum { BLOCKS_AT_ONCE = 32 };

static inline bool passes_filter(uint64_t value, uint64_t sp, const struct code_namer *namer)
{
    uint64_t address = value & namer->address_mask;
    return is_near_stack(value, sp) || (address_space_may_hold(namer->space, address) &&
                                        address_space_learn(namer->space, address));
}

void filter_registers(const struct snapshot *snapshot, const struct code_namer *namer,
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

static inline uint64_t word_at(const uint8_t *place, size_t word_size)
{
    uint64_t wide;
    uint32_t narrow;
    if (word_size == sizeof wide)
        return memcpy(&wide, place, sizeof wide), wide;
    return memcpy(&narrow, place, sizeof narrow), narrow;
}

/* A frame of V8's interpreter has its bytecode above its place in that, a tagged small number. */
static inline bool may_be_bytecode(uint64_t value, uint64_t below)
{
    return is_v8_object(value) && below && !(below & ~(UINT64_C(0xffffff) << 32));
}

/* The filter itself, a word at a time, for the bytes from `offset` to `end`. */
__attribute__((noinline)) static struct stack_word *keep_words(const struct snapshot *snapshot,
                                                               const struct code_namer *namer,
                                                               size_t offset, size_t end,
                                                               struct stack_word *next)
{
    size_t word_size = snapshot->arch->word_size;
    uint64_t sp = snapshot->registers.values[snapshot->arch->sp_register];
    bool keeps_all = !snapshot->is_filtered, keeps_bytecode = namer->space->has_generated_code;
    uint64_t below = offset ? word_at(snapshot->memory + offset - word_size, word_size) : 0;
    for (; offset < end; offset += word_size) {
        uint64_t value = word_at(snapshot->memory + offset, word_size);
        if (value && (keeps_all || passes_filter(value, sp, namer) ||
                      (keeps_bytecode && may_be_bytecode(value, below))))
            *next++ = (struct stack_word){snapshot->start + offset, value};
        below = value;
    }
    return next;
}

/* Most suspects plainly pass, and only the others go through the filter. */
static struct stack_word *keep_suspects(const struct snapshot *snapshot,
                                        const struct code_namer *namer, size_t block_offset,
                                        uint32_t suspects, struct stack_word *next)
{
    const struct address_space *space = namer->space;
    const uint8_t *memory = snapshot->memory;
    size_t word_size = snapshot->arch->word_size;
    uint64_t sp = snapshot->registers.values[snapshot->arch->sp_register];
    uint64_t start = snapshot->start, address_mask = namer->address_mask;
    for (; suspects; suspects &= suspects - 1) {
        size_t offset = block_offset + (unsigned)__builtin_ctz(suspects) * word_size;
        uint64_t value = word_at(memory + offset, word_size), address = value & address_mask;
        /* A sum, not a choice: stack and code pointers come in an order that no CPU predicts. */
        int reasons =
            is_near_stack(value, sp) + mapping_holds(address_space_guess(space, address), address);
        if (__builtin_expect(reasons && value, true))
            *next++ = (struct stack_word){start + offset, value};
        else
            next = keep_words(snapshot, namer, offset, offset + word_size, next);
    }
    return next;
}

void filter_stack(const struct snapshot *snapshot, const struct code_namer *namer, bool uses_sieve,
                  word_list *out)
{
    size_t word_size = snapshot->arch->word_size, block_size = SIEVE_BLOCK_WORDS * word_size;
    size_t size = (size_t)snapshot->size & ~(word_size - 1);
    uses_sieve &= snapshot->is_filtered && namer->space->mappings.count;
    out->count = 0;
    for (size_t offset = 0; offset < size;) {
        size_t end = offset + MIN(size - offset, BLOCKS_AT_ONCE * block_size);
        vector_reserve(out, out->count + (end - offset) / word_size);
        struct stack_word *next = out->items + out->count;
        uint32_t suspects[BLOCKS_AT_ONCE];
        size_t sifted = uses_sieve ? (end - offset) / block_size : 0;
        if (sifted)
            sieve_sift(snapshot, namer, offset, sifted, suspects);
        for (size_t block = 0; block < sifted; block++, offset += block_size)
            next = keep_suspects(snapshot, namer, offset, suspects[block], next);
        out->count = (size_t)(keep_words(snapshot, namer, offset, end, next) - out->items);
        offset = end;
    }
}
