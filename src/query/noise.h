/* Whether a difference between the runs of a comparison is more than chance. */
#pragma once

#include "query/comparison.h"

/* What one run spent on one thing. A row of a ledger has one for each run. */
struct amount {
    uint64_t cost, samples;
};

struct ledger {
    size_t run_count;
    VECTOR(struct amount) amounts;
};

/* Grows the rows as far as needed, so an earlier answer may move. */
struct amount *ledger_row(struct ledger *ledger, size_t row);
/* Takes a cost of the run's view. */
void ledger_add(struct ledger *ledger, size_t row, const struct comparison *comparison,
                const struct compared_run *run, const uint64_t *cost);
void ledger_cleanup(struct ledger *ledger);

/* A time that was measured has no sampling noise, but is given that of samples this far apart. */
#define MEASURED_STEP_NS 1e6

enum { KNOWN_CRITICAL_VALUES = 256 };

struct noise_model {
    double whole;     /* the costs of all rows, of both sides */
    bool is_measured; /* the amounts are durations, whatever the comparison's weight */
    /* Most rows of a long report are small, and have the same few chances. */
    struct critical_value {
        double chance, freedom, value;
    } known[KNOWN_CRITICAL_VALUES];
};

/* For the parts of the comparison's total. */
struct noise_model noise_model_of(const struct comparison *comparison);
struct difference difference_of_part(const struct comparison *comparison, struct noise_model *model,
                                     const struct amount *amounts);
/* `randomness` is the variance of a run's total, as a part of that of independent samples. */
struct difference difference_of_total(const struct comparison *comparison,
                                      const struct amount *amounts, double randomness);

/* What Student's t exceeds, up or down, with this chance. */
double noise_critical_value(double chance, double degrees_of_freedom);
