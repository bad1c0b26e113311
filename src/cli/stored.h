/* Settings from files: the user's own, then the project's, both under the command line. */
#pragma once

#include "cli/settings.h"
#include "result/ini_file.h"

/* Warns of what it does not understand or may not use. */
MUST_USE struct error *stored_apply(struct settings *settings);
/* Where a value that the message quotes was set, as "sonde.ini:3"; NULL if not in a file. */
const char *stored_origin(const struct settings *settings, const char *message);

/* The option that an entry sets, or NULL. *value is as the command line would have left it. */
const struct option *stored_option(const struct ini_entry *entry, const char **value);
/* Whether a project may set it only with approval. */
bool stored_is_sensitive(const struct option *option, const char *value);
/* The entries that could run or write something, or read outside the project: a line each. */
NEVER_NULL char *stored_sensitive_entries(const struct ini *project);
/* Whether the command line itself says what to profile. */
bool stored_subject_is_replaced(const struct settings *settings);
