/*
 * A file that the user named for output. It appears whole or not at all, even if the process is
 * killed, and keeps the permissions of the file that it replaces. What cannot be replaced (a pipe,
 * a device, a file in a read-only directory) is written in place.
 */
#pragma once

#include "base/error.h"

#include <stdio.h>

struct output {
    FILE *file;
    char *path;
    char *draft_path; /* NULL if it is written in place */
    bool is_nameless; /* until it is committed */
};

/* Clean it up even after an error. */
MUST_USE struct error *output_open(struct output *output, const char *path);
/* Says whether everything was written. */
MUST_USE struct error *output_commit(struct output *output);
void output_cleanup(struct output *output);
