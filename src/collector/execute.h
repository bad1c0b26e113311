/* Finds and starts a program as a shell does. execvp differs between C libraries. */
#pragma once

#include "base/text.h"

struct execute_failure {
    int cause;      /* an errno */
    bool was_found; /* with ENOENT, it is then the file's interpreter that is missing */
};

/* Searches PATH if the name has no slash. Returns only if it failed. */
struct execute_failure execute(const char *name, const string_list *arguments);
