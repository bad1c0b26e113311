#include "formats/digits.h"

#include <math.h>

void buffer_decimal(struct buffer *out, uint64_t number, size_t least_digits)
{
    size_t length = 1;
    for (uint64_t rest = number; rest >= 10; rest /= 10)
        length++;
    length = MAX(length, least_digits);
    uint8_t *digits = buffer_room(out, length);
    out->size += length;
    for (; length--; number /= 10)
        digits[length] = (uint8_t)('0' + number % 10);
}

void buffer_fixed(struct buffer *out, double number, size_t decimals)
{
    static const uint32_t powers[] = {1, 10, 100, 1000, 10000};
    double scaled = number * powers[decimals];
    bool is_small = !signbit(scaled) && scaled < 1e12;
    uint64_t whole = is_small ? (uint64_t)scaled : 0;
    double rest = scaled - (double)whole;
    /* Near a half, the product's own rounding could decide the last digit. */
    if (!is_small || fabs(rest - 0.5) < 1e-3) {
        buffer_printf(out, "%.*f", (int)decimals, number);
        return;
    }
    buffer_decimal(out, whole + (rest > 0.5), decimals + 1);
    if (decimals) {
        uint8_t *point = buffer_room(out, 1) - decimals;
        for (size_t at = decimals; at; at--)
            point[at] = point[at - 1];
        *point = '.';
        out->size++;
    }
}
