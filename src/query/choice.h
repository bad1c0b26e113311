/* Picks a name from a fixed set, and suggests the nearest for one that is misspelt. */
#pragma once

#include "base/error.h"
#include "base/nearest.h"

/* A usage error: `word` is no `what`. */
MUST_USE NEVER_NULL struct error *choice_error(const char *what, const char *word,
                                               const string_list *names);

/* Adds the names of a table whose rows start with one, up to the row whose name is NULL. */
void choice_names(const void *rows, size_t row_size, string_list *names);
MUST_USE struct error *choice_find(const char *what, const char *word, const void *rows,
                                   size_t row_size, size_t *index);
#define CHOOSE(what, word, rows, index) choice_find(what, word, rows, sizeof *(rows), index)
