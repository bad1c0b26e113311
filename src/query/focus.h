/* The function that a listing is about, and the cost of each of the listing's rows. */
#pragma once

#include "query/reports.h"

/* A place where a stack passes through the function, or through code inlined into it. */
struct passage {
    size_t tally;
    uint32_t location;
    uint32_t frame, own_frame; /* the innermost frame there, and the function's own */
    bool is_leaf;
};

struct focus {
    const struct view *view;
    const char *name;
    bool *is_chosen;   /* by function: overloads and copies share a name */
    uint32_t *nearest; /* by stack: itself or its nearest caller that may hold the function */
    struct costs self, total;
    u64_vector last_tallies; /* by row, plus one */
};

/* Takes the question's function, or else the hottest of the program's own with lines, if any. Clean
 * it up even after an error. */
MUST_USE struct error *focus_open(struct focus *focus, const struct question *question);
void focus_each_passage(const struct focus *focus,
                        void (*visit)(void *context, const struct passage *passage), void *context);
/* A recursive function charges a row's total once a sample. */
void focus_charge(struct focus *focus, size_t row, const struct passage *passage, bool is_self);
void focus_cleanup(struct focus *focus);

/* An error that says what is missing, why the module lacks it, and what mends that. */
MUST_USE NEVER_NULL struct error *focus_error(const struct question *question, uint32_t module,
                                              const char *format, ...) PRINTF_LIKE(3, 4);
