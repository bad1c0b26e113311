#include "support_test.h"

/* SplitMix64. */
uint64_t random_next(uint64_t *seed)
{
    uint64_t value = *seed += 0x9e3779b97f4a7c15U;
    value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9U;
    value = (value ^ value >> 27) * 0x94d049bb133111ebU;
    return value ^ value >> 31;
}

uint64_t random_below(uint64_t *seed, uint64_t limit)
{
    return random_next(seed) % limit;
}

void buffer_hex(struct buffer *out, const char *hex)
{
    for (hex += strspn(hex, " "); *hex; hex += strspn(hex, " ")) {
        char pair[] = {hex[0], hex[1], 0}, *end;
        buffer_u8(out, (uint8_t)strtoul(pair, &end, 16));
        assert_ptr_equal(end, pair + 2);
        hex += 2;
    }
}

void assert_text(char *text, const char *expected)
{
    assert_string_equal(text, expected);
    free(text);
}

void assert_no_error(struct error *error)
{
    if (error)
        fail_msg("unexpected error: %s", error->message);
}

void assert_error_says(struct error *error, const char *words)
{
    assert_contains(error ? error->message : "(no error)", words);
    error_free(error);
}

void assert_contains(const char *text, const char *words)
{
    if (!strstr(text, words))
        fail_msg("\"%s\" is not in:\n%s", words, text);
}
