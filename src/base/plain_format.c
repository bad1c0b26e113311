#include "base/plain_format.h"

struct sink {
    char *out;
    size_t size, length; /* the length counts what did not fit, too */
};

struct directive {
    bool pads_right, is_wide; /* a wide integer has 64 bits */
    char filler, conversion;
    int width, precision;
};

static void put(struct sink *sink, char character)
{
    if (sink->length < sink->size)
        sink->out[sink->length] = character;
    sink->length++;
}

static void put_field(struct sink *sink, const struct directive *directive, const char *text,
                      size_t length)
{
    int padding = directive->width - (int)length;
    if (directive->filler == '0' && length && *text == '-') {
        put(sink, *text++);
        length--;
    }
    for (; !directive->pads_right && padding > 0; padding--)
        put(sink, directive->filler);
    while (length--)
        put(sink, *text++);
    for (; padding > 0; padding--)
        put(sink, ' ');
}

static int read_amount(const char **format, va_list *arguments)
{
    if (**format == '*') {
        ++*format;
        return va_arg(*arguments, int);
    }
    int amount = 0;
    while (**format >= '0' && **format <= '9')
        amount = amount * 10 + *(*format)++ - '0';
    return amount;
}

/* Leaves `format` at the conversion. */
static struct directive read_directive(const char **format, va_list *arguments)
{
    struct directive directive = {.filler = ' ', .precision = -1};
    for (; **format == '-' || **format == '0'; ++*format) {
        directive.pads_right |= **format == '-';
        directive.filler = **format == '0' ? '0' : directive.filler;
    }
    directive.width = read_amount(format, arguments);
    if (**format == '.') {
        ++*format;
        directive.precision = read_amount(format, arguments);
    }
    for (int longs = 0; **format == 'l' || **format == 'z'; ++*format)
        directive.is_wide = ++longs == 2 || sizeof(long) == 8;
    directive.conversion = **format;
    return directive;
}

static void put_integer(struct sink *sink, const struct directive *directive, va_list *arguments)
{
    bool is_signed = directive->conversion == 'd';
    uint64_t value =
        directive->is_wide ? va_arg(*arguments, uint64_t) : va_arg(*arguments, unsigned);
    if (is_signed && !directive->is_wide)
        value = (uint64_t)(int32_t)value;
    bool is_negative = is_signed && value >> 63;
    unsigned base = directive->conversion == 'x' ? 16 : directive->conversion == 'o' ? 8 : 10;
    char digits[24], *end = digits + sizeof digits, *start = end;
    value = is_negative ? -value : value;
    do
        *--start = "0123456789abcdef"[value % base];
    while (value /= base);
    if (is_negative)
        *--start = '-';
    put_field(sink, directive, start, (size_t)(end - start));
}

/* False if it is not one that is known. */
static bool put_directive(struct sink *sink, const struct directive *directive, va_list *arguments)
{
    if (directive->conversion == 's') {
        const char *text = va_arg(*arguments, const char *);
        text = text ? text : "(null)";
        put_field(sink, directive, text, strnlen(text, (unsigned)directive->precision));
    } else if (directive->conversion == 'c') {
        put_field(sink, directive, &(char){(char)va_arg(*arguments, int)}, 1);
    } else if (directive->conversion == '%') {
        put(sink, '%');
    } else if (directive->conversion && strchr("duxo", directive->conversion)) {
        put_integer(sink, directive, arguments);
    } else {
        return false;
    }
    return true;
}

int plain_format(char *out, size_t size, const char *format, va_list arguments)
{
    struct sink sink = {out, size, 0};
    va_list rest;
    va_copy(rest, arguments);
    for (; *format; format++) {
        if (*format != '%') {
            put(&sink, *format);
            continue;
        }
        const char *start = format++;
        struct directive directive = read_directive(&format, &rest);
        if (!put_directive(&sink, &directive, &rest)) {
            /* Its argument cannot be passed over, so no later one can be found. */
            put_field(&sink, &(struct directive){0}, start, strlen(start));
            break;
        }
    }
    va_end(rest);
    if (size)
        out[MIN(sink.length, size - 1)] = '\0';
    return (int)sink.length;
}
