/* What each metric means, and how each kind of core gives it. */
#pragma once

enum metric_unit { METRIC_RATIO, METRIC_PERCENT, METRIC_PER_THOUSAND };

struct metric_kind {
    const char *key, *title;
    const char *heading; /* short, for a column */
    enum metric_unit unit;
    double resolution;  /* an error below this does not matter, however small the value */
    double threshold;   /* 0 for none */
    const char *advice; /* one sentence, for a value over the threshold */
};

/*
 * A formula is arithmetic on numbers, events and the keys of other formulas, with spaces around
 * its operators. Of those that one core has for a key, the first whose events are at hand holds.
 */
struct metric_formula {
    const char *cores; /* rows of the CPU table, between spaces; NULL for any CPU */
    const char *key, *text;
};

/* Each ends with a row whose key is NULL. */
extern const struct metric_kind metric_kinds[];
extern const struct metric_formula metric_formulas[];

/* "ratio", "percent" or "per-thousand-instructions". */
const char *metric_unit_name(enum metric_unit unit);
