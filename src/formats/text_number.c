#include "formats/text_number.h"

#include "base/text.h"

enum { GROUP = 3, DIGITS_LIMIT = 64, EXPONENT_LIMIT = 400 };

const struct unit units[] = {
    {"samples", "samples", UNIT_COUNT, 0},    {"s", "cpu-clock", UNIT_NANOSECONDS, 9},
    {"ms", "cpu-clock", UNIT_NANOSECONDS, 6}, {"us", "cpu-clock", UNIT_NANOSECONDS, 3},
    {"ns", "cpu-clock", UNIT_NANOSECONDS, 0}, {"bytes", "bytes", UNIT_BYTES, 0},
    {"count", "count", UNIT_COUNT, 0},        {0},
};

const struct unit *unit_find(const char *name)
{
    for (const struct unit *unit = units; unit->name; unit++)
        if (text_equal(unit->name, name))
            return unit;
    return NULL;
}

bool is_digit(char character)
{
    return character >= '0' && character <= '9';
}

static size_t separator_length(const char *text, char decimal_mark)
{
    static const char *const separators[] = {",",      ".",      "'",      " ",
                                             "\u00a0", "\u202f", "\u2019", "\xa0"};
    FOR_EACH_IN_ARRAY (separator, separators)
        if (**separator != decimal_mark && text_starts_with(text, *separator))
            return strlen(*separator);
    return 0;
}

struct digits {
    char text[DIGITS_LIMIT];
    int count;
};

static int take_digits(const char **at, struct digits *digits)
{
    int taken = 0;
    for (; is_digit(**at) && digits->count < DIGITS_LIMIT; taken++)
        digits->text[digits->count++] = *(*at)++;
    return taken;
}

/* Groups are of three digits or, in India, of two before the last. */
static bool take_whole_part(const char **at, char decimal_mark, struct digits *digits)
{
    int group = take_digits(at, digits);
    size_t length = separator_length(*at, decimal_mark);
    if (!length)
        return true;
    if (!group || group > GROUP || digits->text[0] == '0')
        return false;
    for (; length; length = separator_length(*at, decimal_mark)) {
        *at += length;
        group = take_digits(at, digits);
        if (group != GROUP && group != GROUP - 1)
            return false;
    }
    return group == GROUP;
}

static bool take_exponent(const char **at, int *exponent)
{
    if (**at != 'e' && **at != 'E')
        return true;
    char *end;
    long stated = strtol(*at + 1, &end, 10);
    if (end == *at + 1 || stated < -EXPONENT_LIMIT || stated > EXPONENT_LIMIT)
        return false;
    *exponent += (int)stated;
    *at = end;
    return true;
}

bool number_read(const char *text, char decimal_mark, int exponent, struct number *out)
{
    struct digits digits = {0};
    if (!take_whole_part(&text, decimal_mark, &digits))
        return false;
    if (*text == decimal_mark) {
        text++;
        exponent -= take_digits(&text, &digits);
    }
    if (!digits.count || !take_exponent(&text, &exponent) || *text)
        return false;
    *out = (struct number){0};
    int whole = digits.count + exponent;
    for (int at = 0; at < MAX(whole, digits.count); at++) {
        unsigned digit = at < digits.count ? (unsigned)(digits.text[at] - '0') : 0;
        if (at < whole && out->value > ((uint64_t)INT64_MAX - digit) / 10)
            return false;
        out->value =
            at < whole ? out->value * 10 + digit : out->value + (at == whole && digit >= 5);
        out->is_rounded |= at >= whole && digit;
    }
    return true;
}

bool whole_number_read(const char *text, uint64_t *out)
{
    struct number with_point, with_comma;
    bool fits_point = number_read(text, '.', 0, &with_point) && !with_point.is_rounded;
    bool fits_comma = number_read(text, ',', 0, &with_comma) && !with_comma.is_rounded;
    *out = MAX(fits_point ? with_point.value : 0, fits_comma ? with_comma.value : 0);
    return fits_point || fits_comma;
}

char number_mark_of(const char *text)
{
    struct number number;
    bool with_point = number_read(text, '.', 0, &number);
    bool with_comma = number_read(text, ',', 0, &number);
    return with_point == with_comma ? 0 : with_point ? '.' : ',';
}

bool number_is_ambiguous(const char *text)
{
    struct number number;
    return strpbrk(text, ".,") && number_read(text, '.', 0, &number) &&
           number_read(text, ',', 0, &number);
}
