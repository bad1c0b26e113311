/* What the user has asked of one action: the values of its options, and its other words. */
#pragma once

#include "base/error.h"
#include "base/text.h"
#include "cli/options.h"

struct settings {
    const char *action;
    unsigned action_bit;
    struct front *front;               /* NULL unless 'sonde gui' started this command */
    const struct vtune_command *vtune; /* NULL unless the action was written as an option */
    string_list values[OPTION_COUNT];  /* a boolean's is "true" or "false" */
    string_list operands;
    string_list program; /* with its arguments */

    string_list given[OPTION_COUNT];           /* the command line's part of the values */
    string_list stored_values, stored_origins; /* those from files, and their lines */
    char *result_template;                     /* where the files put new results; may be NULL */
};

/* For collect, options end at the second word that is none, or at "--". */
MUST_USE struct error *settings_parse(struct settings *settings, char *const *arguments);
void settings_cleanup(struct settings *settings);

/* The last value given, or NULL. */
const char *settings_text(const struct settings *settings, enum option_id id);
bool settings_flag(const struct settings *settings, enum option_id id);
/* Whether it has a value or, for a boolean, is on. */
bool settings_is_set(const struct settings *settings, enum option_id id);
/* Leaves *out alone if the option was not given. */
MUST_USE struct error *settings_number(const struct settings *settings, enum option_id id,
                                       uint64_t *out);
/* The index of its value among `names`, which end with NULL. */
MUST_USE struct error *settings_choice(const struct settings *settings, enum option_id id,
                                       const char *const *names, size_t *out);
MUST_USE struct error *settings_expect_operands(const struct settings *settings, size_t most);
