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

static void keep_words(struct old_words *earlier, size_t count, word_list *now)
{
    if (!count)
        return;
    vector_reserve(now, now->count + count);
    memcpy(now->items + now->count, earlier->items + earlier->next, count * sizeof *now->items);
    now->count += count;
}

void words_decode(struct reader *in, const struct word_layout *layout, const word_list *old,
                  const u64_vector *mapping_starts, word_list *now)
{
    struct old_words earlier = old_words_within(old, layout);
    uint64_t ordinal = 0;
    now->count = 0;
    for (uint64_t coded = reader_varint(in); !in->failed; coded = reader_varint(in)) {
        enum token token = coded & TOKEN_MASK;
        uint64_t number = coded >> TOKEN_BITS;
        if (token == TOKEN_KEEP || token == TOKEN_DROP) {
            size_t left = earlier.past - earlier.next;
            if (number > left)
                break;
            if (token == TOKEN_KEEP)
                keep_words(&earlier, number ? (size_t)number : left, now);
            if (!number)
                return;
            earlier.next += (size_t)number;
            continue;
        }
        uint64_t address =
            now->count ? vector_last(now)->address + layout->word_size : layout->start;
        uint64_t gap = number * layout->word_size;
        /* The address wraps to below the start after a word at the very top of memory. */
        if (address < layout->start || address >= layout->end || gap >= layout->end - address)
            break;
        address += gap;
        uint64_t value = token <= TOKEN_CODE_SIGNED ? get_code(in, token, mapping_starts, &ordinal)
                                                    : get_data(in, token, layout, address);
        vector_push(now, (struct stack_word){address, value});
        old_words_pass(&earlier, address);
    }
    reader_fail(in);
}
