/* A settings file, as entries. It can be changed without disturbing its other lines. */
#pragma once

#include "base/error.h"
#include "base/text.h"

struct ini_entry {
    char *section, *key; /* in lower case, with "-" for "_" and no leading dashes */
    char *value;         /* without quotes or comment; NULL for a key alone */
    size_t line;         /* from 1 */
};

struct ini {
    char *path;
    bool exists, has_crlf;
    string_list lines;
    VECTOR(struct ini_entry) entries;
    size_t bad_line; /* the first that is no entry, section or comment; 0 for none */
};

/* A file that does not exist is an empty one. Clean it up even after an error. */
MUST_USE struct error *ini_load(struct ini *ini, const char *path);
/* Gives the key these values, a line each, where it stood or else at the end of its section. */
void ini_set(struct ini *ini, const char *section, const char *key, const string_list *values);
MUST_USE struct error *ini_save(const struct ini *ini);
void ini_cleanup(struct ini *ini);
