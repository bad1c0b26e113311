/* A command line in VTune's spelling, taken apart: its action, and its options by full names. */
#pragma once

#include "base/arena.h"
#include "base/text.h"
#include "cli/vtune_names.h"

struct vtune_option {
    const struct vtune_name *known; /* NULL for one of Sonde's own */
    const char *name, *value;       /* a flag's value is "true" or "false" */
};

struct vtune_line {
    struct vtune_option action; /* never help, if there is another */
    bool wants_help;
    VECTOR(struct vtune_option) options;
    string_list rest; /* the program and its arguments, or the action's other words */
    struct arena arena;
};

/* Whether the word starts with a dash, typed or pasted. */
bool vtune_is_option(const char *word);
/* With every pasted dash made a typed one. */
NEVER_NULL char *vtune_plain_dashes(struct arena *arena, const char *text);
MUST_USE struct error *vtune_line_parse(struct vtune_line *line, char *const *arguments);
void vtune_line_cleanup(struct vtune_line *line);
