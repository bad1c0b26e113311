/* Asks a target's collector what the target is, and what can be profiled there. */
#pragma once

#include "target/target.h"

struct target_fact {
    char *name, *text;
    bool is_number;
};

struct target_ability {
    char *name;
    bool is_supported;
    char *reason; /* with the remedy; for one that is supported, a caveat or empty */
};

struct target_check {
    VECTOR(struct target_fact) facts;
    VECTOR(struct target_ability) abilities, analyses;
};

/* Connects, starts the collector as a collection would, and hangs up. */
MUST_USE struct error *target_check_run(struct target *target, struct target_check *check);
/* The same, for a line about each event that opens there. */
MUST_USE struct error *target_list_events(struct target *target, string_list *lines);
/* NULL if the target did not tell. */
const char *target_check_fact(const struct target_check *check, const char *name);
const struct target_ability *target_check_ability(const struct target_check *check,
                                                  const char *name);
void target_check_cleanup(struct target_check *check);
