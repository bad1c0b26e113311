#include "stream/word_tokens.h"

static void put_token(struct buffer *out, enum token token, uint64_t number)
{
    buffer_varint(out, number << TOKEN_BITS | token);
}

struct word_writer {
    struct buffer *out;
    const struct word_layout *layout;
    const struct code_namer *namer;
    uint64_t next_address;
    uint32_t ordinal;
};

static void put_code(struct word_writer *writer, uint64_t gap, struct mapping *mapping,
                     uint64_t value)
{
    const struct code_namer *namer = writer->namer;
    uint32_t ordinal = namer->ordinal(namer->context, mapping);
    uint64_t signature = value & ~namer->address_mask;
    if (!signature && ordinal == writer->ordinal) {
        put_token(writer->out, TOKEN_CODE_NEARBY, gap);
    } else {
        put_token(writer->out, signature ? TOKEN_CODE_SIGNED : TOKEN_CODE, gap);
        buffer_varint(writer->out, ordinal);
    }
    buffer_varint(writer->out, value - signature - mapping->start);
    if (signature)
        buffer_varint(writer->out, __builtin_bswap64(signature));
    writer->ordinal = ordinal;
}

static struct mapping *find_code(const struct code_namer *namer, uint64_t value)
{
    uint64_t address = value & namer->address_mask;
    if (!namer->space->mappings.count || !address_space_may_hold(namer->space, address))
        return NULL;
    struct mapping *guess = address_space_guess(namer->space, address);
    return mapping_holds(guess, address) ? guess : address_space_learn(namer->space, address);
}

static void put_word(struct word_writer *writer, struct stack_word word)
{
    const struct word_layout *layout = writer->layout;
    unsigned word_shift = (unsigned)__builtin_ctzll(layout->word_size);
    uint64_t gap = (word.address - writer->next_address) >> word_shift;
    uint64_t distance = word.value - stack_base(layout, word.address);
    struct mapping *mapping = find_code(writer->namer, word.value);
    if (mapping) {
        put_code(writer, gap, mapping, word.value);
    } else if (!is_near_stack(word.value, layout->sp)) {
        put_token(writer->out, TOKEN_RAW, gap);
        buffer_delta(writer->out, word.value);
    } else if (distance & (layout->word_size - 1)) {
        put_token(writer->out, TOKEN_STACK_BYTES, gap);
        buffer_delta(writer->out, distance);
    } else {
        put_token(writer->out, TOKEN_STACK_WORDS, gap);
        buffer_delta(writer->out, (uint64_t)((int64_t)distance >> word_shift));
    }
}

static size_t common_run(const struct stack_word *a, const struct stack_word *b, size_t limit)
{
    size_t run = 0;
    while (run < limit && a[run].address == b[run].address && a[run].value == b[run].value)
        run++;
    return run;
}

void words_encode(struct buffer *out, const struct word_layout *layout, const word_list *old,
                  const word_list *now, const struct code_namer *namer)
{
    struct word_writer writer = {out, layout, namer, layout->start, 0};
    struct old_words earlier = old_words_within(old, layout);
    for (size_t at = 0; at < now->count;) {
        const struct stack_word *word = &now->items[at];
        size_t same = earlier.next;
        while (same < earlier.past && earlier.items[same].address < word->address)
            same++;
        size_t limit = MIN(earlier.past - same, now->count - at);
        size_t run = limit ? common_run(word, &earlier.items[same], limit) : 0;
        if (run && same > earlier.next)
            put_token(out, TOKEN_DROP, same - earlier.next);
        if (run && at + run == now->count && same + run == earlier.past) {
            put_token(out, TOKEN_KEEP, 0);
            return;
        }
        if (run)
            put_token(out, TOKEN_KEEP, run);
        else
            put_word(&writer, *word);
        at += run ? run : 1;
        earlier.next = same + run;
        old_words_pass(&earlier, now->items[at - 1].address);
        writer.next_address = now->items[at - 1].address + layout->word_size;
    }
    put_token(out, TOKEN_DROP, 0);
}
