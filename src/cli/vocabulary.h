/* The fixed words that actions and options take. The parser, the help, the manual page and the
 * shells' completions all read them from here, or from the tables that this collects. */
#pragma once

#include "base/arena.h"
#include "cli/actions.h"

struct word {
    const char *name;
    const char *summary; /* may be NULL */
};

struct word_list {
    VECTOR(struct word) words;
    struct arena arena;
};

/* Each ends with NULL, or with a row whose name is NULL. */
extern const char *const table_formats[],
    *const status_formats[], *const csv_delimiters[], *const cost_forms[],
                                                          *const decimal_marks[],
                                                              *const finalization_modes[];
extern const struct word results_verbs[], project_verbs[], target_tasks[], shell_names[];

enum { RESULTS_LIST, RESULTS_DELETE, RESULTS_RENAME }; /* each takes that many names */
enum { PROJECT_SHOW, PROJECT_CREATE, PROJECT_APPROVE };
enum { TARGET_CHECK, TARGET_INSTALL, TARGET_AUTHORIZE, TARGET_PROCESSES, TARGET_EVENTS };

void word_list_add(struct word_list *list, const char *name, const char *summary);
void word_list_cleanup(struct word_list *list);

void vocabulary_of_actions(struct word_list *list);
/* What the action's first operand may be. Returns their heading, or NULL if it is no fixed word. */
const char *vocabulary_of_operand(const struct action *action, struct word_list *list);
/* The option's values, or how they start: the keys of filters, the knobs, the transports.
 * `operand` is the action's first, or "". */
void vocabulary_of_option(const struct action *action, const char *operand, enum option_id id,
                          struct word_list *list);
void vocabulary_of_knob(const char *name, struct word_list *list);

/* Whether the action takes it on the command line. */
bool option_is_offered(const struct option *option, unsigned action_bit);
/* As the help shows it: "-k, --knob NAME=VALUE". */
NEVER_NULL char *option_synopsis(const struct option *option);
NEVER_NULL char *option_description(const struct option *option, unsigned action_bit);
