/* What a target's shell can tell about it, even with no other program installed. */
#pragma once

#include "stream/arch.h"
#include "target/shell.h"

struct survey {
    char *machine; /* as `uname -m` names it */
    bool has_64_bit_kernel;
    const struct arch *shell_arch; /* NULL if unknown */
};

MUST_USE struct error *survey_take(struct shell *shell, struct survey *survey);
void survey_cleanup(struct survey *survey);
