#include "stream/word_tokens.h"

static uint64_t get_code(struct reader *in, enum token token, const u64_vector *mapping_starts,
                         uint64_t *ordinal)
{
    if (token != TOKEN_CODE_NEARBY)
        *ordinal = reader_varint(in);
    if (*ordinal >= mapping_starts->count) {
        reader_fail(in);
        return 0;
    }
    uint64_t value = mapping_starts->items[*ordinal] + reader_varint(in);
    return token == TOKEN_CODE_SIGNED ? value | __builtin_bswap64(reader_varint(in)) : value;
}

static uint64_t get_data(struct reader *in, enum token token, const struct word_layout *layout,
                         uint64_t address)
{
    uint64_t number = reader_delta(in);
    if (token == TOKEN_RAW)
        return number;
    return stack_base(layout, address) +
           number * (token == TOKEN_STACK_WORDS ? layout->word_size : 1);
}

/* Where the next word may lie. False after one at the very top of memory, where it wraps. */
static inline bool place_word(const struct word_layout *layout, uint64_t gap, uint64_t *address)
{
    gap *= layout->word_size;
    if (*address < layout->start || *address >= layout->end || gap >= layout->end - *address)
        return false;
    *address += gap;
    return true;
}

/* How a token's word is made. The masks are 0 or -1. */
static const struct word_form {
    uint8_t head_bits; /* of the token and any ordinal; 0 if the word is not of the usual sort */
    bool is_signed, is_scaled;
    int64_t code_mask, stack_mask;
} word_forms[TOKEN_MASK + 1] = {
    [TOKEN_CODE_NEARBY] = {8, .code_mask = -1},
    [TOKEN_CODE] = {16, .code_mask = -1},
    [TOKEN_STACK_WORDS] = {8, .is_signed = true, .is_scaled = true, .stack_mask = -1},
    [TOKEN_STACK_BYTES] = {8, .is_signed = true, .stack_mask = -1},
    [TOKEN_RAW] = {8, .is_signed = true},
};

/*
 * Decodes words for as long as each is of the usual sort: a token and perhaps an ordinal of one
 * byte each, and a number of up to four. Their kinds alternate at random, so nothing here
 * branches on the kind. Whatever is unusual or malformed is left to the caller. Inlined, it would
 * run out of registers.
 */
__attribute__((noinline)) static struct stack_word *
get_usual_words(struct reader *in, const struct word_layout *layout,
                const u64_vector *mapping_starts, uint64_t *last_ordinal, uint64_t address,
                struct stack_word *out)
{
    uint64_t word_size = layout->word_size, end = layout->end, ordinal = *last_ordinal;
    if (ordinal >= mapping_starts->count || address < layout->start || end > UINT64_MAX / 2 ||
        address >= end || in->left < sizeof(uint64_t))
        return out;
    uint64_t sp = layout->is_memory ? 0 : layout->sp, own = -(uint64_t)layout->is_memory;
    const uint64_t *starts = mapping_starts->items;
    uint64_t ordinals = mapping_starts->count;
    int word_shift = __builtin_ctzll(word_size);
    const uint8_t *next = in->next, *last = next + in->left - sizeof(uint64_t);
    while (next <= last) {
        uint64_t bytes;
        memcpy(&bytes, next, sizeof bytes);
        const struct word_form *form = &word_forms[bytes & TOKEN_MASK];
        uint64_t has_ordinal = 1U << TOKEN_CODE >> (bytes & TOKEN_MASK) & 1;
        uint64_t ends = ~bytes & 0x8080808000 << 8 * has_ordinal;
        uint64_t stated = (uint64_t)(int8_t)(bytes >> 8); /* huge, if it has a second byte */
        uint64_t next_ordinal = ordinal ^ ((ordinal ^ stated) & -has_ordinal);
        uint64_t place = address + (bytes >> TOKEN_BITS & 0xf) * word_size;
        if (!form->head_bits || bytes & 0x80 || !ends || place >= end || next_ordinal >= ordinals)
            break;
        next += 1 + (unsigned)__builtin_ctzll(ends) / 8;
        ordinal = next_ordinal;
        uint32_t number = (uint32_t)((bytes & (ends ^ (ends - 1))) >> form->head_bits);
        number = (number & 0x007f007f) | (number & 0x7f007f00) >> 1;
        number = (number & 0x3fff) | (number >> 2 & 0xfffc000);
        uint64_t value =
            (uint64_t)(number >> form->is_signed) ^ -(uint64_t)(number & form->is_signed);
        uint64_t base = (starts[ordinal] & (uint64_t)form->code_mask) +
                        ((sp + (place & own)) & (uint64_t)form->stack_mask);
        *out++ = (struct stack_word){place, base + (value << form->is_scaled * word_shift)};
        address = place + word_size;
    }
    reader_bytes(in, (size_t)(next - in->next));
    *last_ordinal = ordinal;
    return out;
}

static uint64_t address_after(const struct word_layout *layout, const word_list *words)
{
    return words->count ? vector_last(words)->address + layout->word_size : layout->start;
}

/* Decodes all but the old words that the last token keeps, and gives those. */
static struct old_words decode_head(struct reader *in, const struct word_layout *layout,
                                    const word_list *old, const u64_vector *mapping_starts,
                                    word_list *now)
{
    struct old_words earlier = old_words_within(old, layout);
    uint64_t ordinal = 0;
    now->count = 0;
    /* A new word takes two bytes at least. */
    vector_reserve(now, old->count + in->left / 2 + 1);
    for (;;) {
        now->count = (size_t)(get_usual_words(in, layout, mapping_starts, &ordinal,
                                              address_after(layout, now), now->items + now->count) -
                              now->items);
        if (now->count)
            old_words_pass(&earlier, vector_last(now)->address);
        uint64_t coded = reader_varint(in), number = coded >> TOKEN_BITS;
        enum token token = coded & TOKEN_MASK;
        if (in->failed)
            break;
        if (token == TOKEN_KEEP || token == TOKEN_DROP) {
            if (number > earlier.past - earlier.next)
                break;
            if (!number && token == TOKEN_DROP)
                earlier.next = earlier.past;
            if (!number)
                return earlier;
            if (token == TOKEN_KEEP) {
                memcpy(now->items + now->count, earlier.items + earlier.next,
                       (size_t)number * sizeof *now->items);
                now->count += (size_t)number;
            }
            earlier.next += (size_t)number;
            continue;
        }
        uint64_t address = address_after(layout, now);
        if (!place_word(layout, number, &address))
            break;
        uint64_t value = token <= TOKEN_CODE_SIGNED ? get_code(in, token, mapping_starts, &ordinal)
                                                    : get_data(in, token, layout, address);
        now->items[now->count++] = (struct stack_word){address, value};
    }
    reader_fail(in);
    return (struct old_words){0};
}

void words_decode(struct reader *in, const struct word_layout *layout, const word_list *old,
                  const u64_vector *mapping_starts, word_list *now)
{
    struct old_words tail = decode_head(in, layout, old, mapping_starts, now);
    for (; tail.next < tail.past; tail.next++)
        now->items[now->count++] = tail.items[tail.next];
}

void word_window_clear(struct word_window *window)
{
    if (window->block)
        window->words = (word_list){.items = window->words.items + window->words.count};
}

/* Gives the new place of the `count` words at `tail`, with room for `needed` before them. */
static struct stack_word *make_room(struct word_window *window, const struct stack_word *tail,
                                    size_t count, size_t needed)
{
    size_t room = needed + (needed + count) / 4 + 1;
    SCOPED(heap) struct stack_word *old = window->block;
    window->block = xreallocarray(NULL, room + count, sizeof *old);
    if (count)
        memcpy(window->block + room, tail, count * sizeof *old);
    return window->block + room;
}

uint64_t words_update(struct reader *in, const struct word_layout *layout,
                      struct word_window *window, const u64_vector *mapping_starts,
                      word_list *scratch)
{
    word_list *words = &window->words;
    if (!window->block)
        words->items = make_room(window, NULL, 0, 0);
    struct old_words tail = decode_head(in, layout, words, mapping_starts, scratch);
    uint64_t unchanged_from = scratch->count ? vector_last(scratch)->address + 1 : layout->start;
    if (tail.next)
        unchanged_from = MAX(unchanged_from, words->items[tail.next - 1].address + 1);
    struct stack_word *kept = words->items + tail.next;
    size_t kept_count = tail.past - tail.next;
    if ((size_t)(kept - window->block) < scratch->count)
        kept = make_room(window, kept, kept_count, scratch->count);
    words->items = memcpy(kept - scratch->count, scratch->items, scratch->count * sizeof *kept);
    words->count = scratch->count + kept_count;
    return unchanged_from;
}
