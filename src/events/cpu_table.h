/* The kinds of core that general exploration knows, and the events that it opens on each. */
#pragma once

#include <stdbool.h>

enum core_condition {
    ON_ANY_PMU,
    WITH_SMT,
    ON_P_CORES, /* of a model that may have E-cores too */
    ON_E_CORES,
    ON_LOW_POWER_CORES,
};

struct cpu_row {
    const char *name; /* stored in results, whose formulas it chooses: never rename */
    /* A CPU's id is `family` and one of the `models`, and may go on after that. */
    const char *family, *models;
    /* Between spaces: NAME=CONFIG in hexadecimal, or a name that the kernel knows. */
    const char *events, *more_events;
    enum core_condition condition;
    bool may_have_slots;
};

/* The first that fits holds. The last, whose family is empty, fits every CPU. */
extern const struct cpu_row cpu_table[];
