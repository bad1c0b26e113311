/* What is lost, cut, guessed, unmatched or unsampled in a profile: each with its cause and remedy.
 */
#pragma once

#include "query/view.h"

struct warning {
    string_list lines; /* what happened, why, and last what to do */
    bool is_minor;     /* worth a place in the summary, but not beside every report */
};

typedef VECTOR(struct warning) warning_list;

void warning_add(warning_list *warnings, const char *format, ...) PRINTF_LIKE(2, 3);
/* Adds a line to the last warning. */
void warning_explain(warning_list *warnings, const char *format, ...) PRINTF_LIKE(2, 3);
void warning_list_cleanup(warning_list *warnings);

/* The weightiest first. `result_directory` goes into the commands that they suggest. */
void warnings_of(const struct view *view, const char *result_directory, warning_list *out);
/* Explains, in the last warning, why a module lacks names or lines, and how to add them. */
void warning_explain_module(warning_list *warnings, const struct profile *profile, uint32_t module,
                            const char *result_directory);
/* "sonde ACTION -r RESULT", ready for a shell. */
NEVER_NULL char *command_for_result(const char *action, const char *result_directory);
