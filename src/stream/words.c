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

/*
 * Decodes words for as long as each is of the usual sort: a token and perhaps an ordinal of one
 * byte each, and a number of up to four. Their kinds alternate at random, so nothing here
 * branches on the kind. Whatever is unusual or malformed is left to the caller.
 */
static struct stack_word *get_usual_words(struct reader *in, const struct word_layout *layout,
                                          const u64_vector *mapping_starts, uint64_t *last_ordinal,
                                          uint64_t address, struct stack_word *out)
{
    /* How the value is made, and the bits that must be clear. Other tokens have no scale. */
    struct form {
        uint64_t base, address_mask, scale;
        uint16_t unusual_bits;
        bool is_signed;
    };
    uint64_t word_size = layout->word_size, end = layout->end, ordinal = *last_ordinal;
    if (ordinal >= mapping_starts->count || address < layout->start || end > UINT64_MAX / 2 ||
        address >= end || in->left < sizeof(uint64_t))
        return out;
    uint64_t sp = layout->is_memory ? 0 : layout->sp, own = -(uint64_t)layout->is_memory;
    const struct form forms[] = {
        [TOKEN_CODE_NEARBY] = {0, 0, 1, 0x80, false},
        [TOKEN_CODE] = {0, 0, 1, 0x8080, false},
        [TOKEN_STACK_WORDS] = {sp, own, word_size, 0x80, true},
        [TOKEN_STACK_BYTES] = {sp, own, 1, 0x80, true},
        [TOKEN_RAW] = {0, 0, 1, 0x80, true},
    };
    const uint8_t *next = in->next, *last = next + in->left - sizeof(uint64_t);
    while (next <= last) {
        uint64_t bytes;
        memcpy(&bytes, next, sizeof bytes);
        const struct form *form = &forms[bytes & TOKEN_MASK];
        uint64_t head_size = 1 + (1U << TOKEN_CODE >> (bytes & TOKEN_MASK) & 1);
        uint64_t number = bytes >> 8 * head_size, ends = ~number & 0x80808080;
        uint64_t next_ordinal = ordinal ^ ((ordinal ^ (bytes >> 8 & 0xff)) & (1 - head_size));
        uint64_t place = address + (bytes >> TOKEN_BITS & 0xf) * word_size;
        if (!form->scale || bytes & form->unusual_bits || !ends || place >= end ||
            next_ordinal >= mapping_starts->count)
            break;
        next += head_size + 1 + (unsigned)__builtin_ctzll(ends) / 8;
        ordinal = next_ordinal;
        number &= ends ^ (ends - 1);
        number = (number & 0x007f007f) | (number & 0x7f007f00) >> 1;
        number = (number & 0x3fff) | (number >> 2 & 0xfffc000);
        uint64_t is_signed = form->is_signed;
        number = number >> is_signed ^ -(number & is_signed);
        *out++ = (struct stack_word){place, (mapping_starts->items[ordinal] & (is_signed - 1)) +
                                                form->base + (place & form->address_mask) +
                                                number * form->scale};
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

uint64_t words_update(struct reader *in, const struct word_layout *layout, word_list *words,
                      const u64_vector *mapping_starts, word_list *scratch)
{
    struct old_words tail = decode_head(in, layout, words, mapping_starts, scratch);
    uint64_t unchanged_from = scratch->count ? vector_last(scratch)->address + 1 : layout->start;
    if (tail.next)
        unchanged_from = MAX(unchanged_from, words->items[tail.next - 1].address + 1);
    words->count = tail.past;
    vector_splice(words, 0, tail.next, scratch->count);
    memcpy(words->items, scratch->items, scratch->count * sizeof *words->items);
    return unchanged_from;
}
