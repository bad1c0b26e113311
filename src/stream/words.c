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
 * byte each, and a number that ends within eight bytes. Their kinds alternate at random, so nothing
 * here branches on the kind.
 */
static struct stack_word *get_usual_words(struct reader *reader, const struct word_layout *shared,
                                          const u64_vector *mapping_starts, uint64_t *last_ordinal,
                                          uint64_t address, struct stack_word *out)
{
    enum { USUAL = 0xff & ~(1 << TOKEN_KEEP | 1 << TOKEN_DROP | 1 << TOKEN_CODE_SIGNED) };
    const struct word_layout layout = *shared;
    const uint64_t *starts = mapping_starts->items, start_count = mapping_starts->count;
    unsigned word_shift = (unsigned)__builtin_ctzll(layout.word_size);
    struct reader in = *reader;
    uint64_t ordinal = *last_ordinal;
    while (in.left >= sizeof(uint64_t)) {
        struct reader ahead = in;
        uint64_t bytes = reader_u64(&ahead), token = bytes & TOKEN_MASK;
        uint64_t has_ordinal = token == TOKEN_CODE, ordinal_mask = -has_ordinal;
        uint64_t next_ordinal = (bytes >> 8 & 0xff & ordinal_mask) | (ordinal & ~ordinal_mask);
        uint64_t number = bytes >> 8 >> 8 * has_ordinal;
        uint64_t ends = ~number & UINT64_C(0x808080808080);
        if (!(USUAL >> token & 1) || bytes & (0x80 | has_ordinal << 15) || !ends ||
            next_ordinal >= start_count ||
            !place_word(&layout, (bytes & 0x7f) >> TOKEN_BITS, &address))
            break;
        reader_bytes(&in, 2 + has_ordinal + (unsigned)__builtin_ctzll(ends) / 8);
        number &= ends ^ (ends - 1);
        number = (number & 0x007f007f007f) | (number & 0x7f007f007f00) >> 1;
        number = (number & 0x3fff) | (number >> 2 & 0xfffc000) | (number >> 4 & 0x3fff0000000);
        ordinal = next_ordinal;
        uint64_t delta = number >> 1 ^ -(number & 1);
        uint64_t is_code = -(uint64_t)(token <= TOKEN_CODE),
                 is_raw = -(uint64_t)(token == TOKEN_RAW);
        uint64_t data = (stack_base(&layout, address) & ~is_raw) +
                        (delta << (word_shift & -(unsigned)(token == TOKEN_STACK_WORDS)));
        *out++ = (struct stack_word){address,
                                     ((starts[ordinal] + number) & is_code) | (data & ~is_code)};
        address += layout.word_size;
    }
    *reader = in;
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
