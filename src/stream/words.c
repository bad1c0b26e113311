#include "stream/words.h"

/* A token is a varint: its kind in the low three bits, and a count or a gap above them. */
enum token {
    TOKEN_KEEP,        /* a count of 0 keeps all the rest and ends the list */
    TOKEN_DROP,        /* a count of 0 drops all the rest and ends the list */
    TOKEN_CODE_NEARBY, /* in the mapping of the list's last code token */
    TOKEN_CODE,
    TOKEN_CODE_SIGNED,
    TOKEN_STACK_WORDS,
    TOKEN_STACK_BYTES,
    TOKEN_RAW,
};

enum { TOKEN_BITS = 3, TOKEN_MASK = 7 };

/* The part of the earlier list that no token has accounted for yet. */
struct old_words {
    const struct stack_word *items;
    size_t next, past;
};

static struct old_words old_words_within(const word_list *old, const struct word_layout *layout)
{
    return (struct old_words){
        old->items,
        layout->start ? vector_count_up_to(old, address, layout->start - 1) : 0,
        layout->end ? vector_count_up_to(old, address, layout->end - 1) : 0,
    };
}

static void old_words_pass(struct old_words *old, uint64_t address)
{
    while (old->next < old->past && old->items[old->next].address <= address)
        old->next++;
}

static uint64_t stack_base(const struct word_layout *layout, uint64_t address)
{
    return layout->is_memory ? address : layout->sp;
}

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

static void put_word(struct word_writer *writer, struct stack_word word)
{
    const struct word_layout *layout = writer->layout;
    unsigned word_shift = (unsigned)__builtin_ctzll(layout->word_size);
    uint64_t gap = (word.address - writer->next_address) >> word_shift;
    uint64_t distance = word.value - stack_base(layout, word.address);
    struct mapping *mapping =
        address_space_find(writer->namer->space, word.value & writer->namer->address_mask);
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
