/* Searching, sorting and reading numbers, for the short texts and lists that the collector has. */
#include "base/memory.h"

#include <errno.h>
#include <limits.h>

static unsigned digit_value(char character)
{
    unsigned digit = (unsigned)character - '0', letter = ((unsigned)character | 0x20) - 'a';
    return digit < 10 ? digit : letter < 6 ? letter + 10 : 16;
}

/* Bases go up to 16. `limit` is the type's greatest value. */
static uint64_t read_integer(const char *text, char **end, unsigned base, uint64_t limit,
                             bool is_signed)
{
    const char *at = text + strspn(text, " \t\n\v\f\r");
    bool is_negative = *at == '-', has_overflowed = false;
    at += is_negative || *at == '+';
    if ((!base || base == 16) && *at == '0' && (at[1] | 0x20) == 'x' && digit_value(at[2]) < 16) {
        base = 16;
        at += 2;
    } else if (!base) {
        base = *at == '0' ? 8 : 10;
    }
    const char *digits = at;
    uint64_t value = 0;
    for (; digit_value(*at) < base; at++)
        has_overflowed |= __builtin_mul_overflow(value, base, &value) ||
                          __builtin_add_overflow(value, digit_value(*at), &value);
    if (end)
        *end = (char *)(at > digits ? at : text);
    limit += is_signed && is_negative;
    if (!has_overflowed && value <= limit)
        return is_negative ? -value : value;
    errno = ERANGE;
    return limit;
}

unsigned long long strtoull(const char *text, char **end, int base)
{
    return read_integer(text, end, (unsigned)base, ULLONG_MAX, false);
}

long long strtoll(const char *text, char **end, int base)
{
    return (long long)read_integer(text, end, (unsigned)base, LLONG_MAX, true);
}

unsigned long strtoul(const char *text, char **end, int base)
{
    return (unsigned long)read_integer(text, end, (unsigned)base, ULONG_MAX, false);
}

long strtol(const char *text, char **end, int base)
{
    return (long)read_integer(text, end, (unsigned)base, LONG_MAX, true);
}

char *strstr(const char *text, const char *part)
{
    for (size_t length = strlen(part); strncmp(text, part, length) != 0; text++)
        if (!*text)
            return NULL;
    return (char *)text;
}

static void swap_bytes(char *a, char *b, size_t size)
{
    while (size--) {
        char kept = a[size];
        a[size] = b[size];
        b[size] = kept;
    }
}

/* Heapsort: the first half of the turns builds the heap, and the others take it apart. */
void qsort(void *items, size_t count, size_t size, int (*compare)(const void *, const void *))
{
    char *base = items;
    for (size_t unsifted = count / 2; count > 1;) {
        if (unsifted)
            unsifted--;
        else
            swap_bytes(base, base + --count * size, size);
        for (size_t parent = unsifted, child; (child = 2 * parent + 1) < count; parent = child) {
            child +=
                child + 1 < count && compare(base + child * size, base + (child + 1) * size) < 0;
            if (compare(base + parent * size, base + child * size) >= 0)
                break;
            swap_bytes(base + parent * size, base + child * size, size);
        }
    }
}
