/* Numbers as people and their spreadsheets write them, read exactly, and the units of weights. */
#pragma once

#include "stream/records.h"

struct unit {
    const char *name;
    const char *event;
    enum event_unit stored_as;
    int exponent; /* the power of ten that it is of the stored unit */
};

/* Ends with a row whose name is NULL. */
extern const struct unit units[];
#define UNIT_OF_SAMPLES (&units[0])
/* NULL if there is none. */
const struct unit *unit_find(const char *name);

struct number {
    uint64_t value;
    bool is_rounded;
};

/*
 * All of the text, times ten to the exponent. It has no sign, and may set off thousands with the
 * other mark, an apostrophe or a space.
 */
bool number_read(const char *text, char decimal_mark, int exponent, struct number *out);
/* A count, in which any mark can only set off thousands, or come before zeros. */
bool whole_number_read(const char *text, uint64_t *out);
/* The decimal mark under which alone the text is a number; 0 if that is both or neither. */
char number_mark_of(const char *text);
/* Whether it is a number under both marks, but not the same one, as 1,234 is. */
bool number_is_ambiguous(const char *text);
bool is_digit(char character);
