/* VTune's spelling, turned into the ordinary one. */
#pragma once

#include "cli/settings.h"
#include "formats/vtune_out.h"

struct vtune_command {
    string_list words; /* the same command in the ordinary spelling */
    struct vtune_wishes wishes;
};

/* Whether the arguments start with an option, in place of an action. */
bool vtune_is_spelling(char *const *arguments);
MUST_USE struct error *vtune_translate(char *const *arguments, struct vtune_command *command);
/* Call it once the settings files have been applied. */
void vtune_apply_defaults(struct settings *settings);
void vtune_command_cleanup(struct vtune_command *command);
