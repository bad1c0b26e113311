/* The settings of the server's directory. Only the command line knows its options, so it lends
 * these. */
#pragma once

#include "result/result.h"

struct project_keeper {
    /* Adds `is_project`, `unapproved` and `settings`, as docs/http.md has them. */
    struct error *(*describe)(json_t *object);
    /* Gives keys of [collect] new lists of values. Makes the directory a project if it is none. */
    struct error *(*change)(json_t *values);
};
