/* Who the user is, and where Sonde keeps their files. */
#pragma once

#include "base/error.h"

enum user_place { PLACE_CACHE, PLACE_CONFIG, PLACE_STATE };

/* As a decimal number. */
NEVER_NULL char *user_id_text(void);
NEVER_NULL char *user_home(void);
/* Sonde's directory of that kind, with `name` under it. It need not exist. */
NEVER_NULL char *user_path(enum user_place place, const char *name);
/* A directory in the cache, made if need be. With an unwritable home it is a temporary one. */
MUST_USE struct error *user_cache_directory(const char *name, char **out);
/* Passes on the outcome of a write to the cache, with the remedy if that is full. */
MUST_USE struct error *user_cache_advise(struct error *error);
/* A private directory for sockets, the same from every terminal and desktop of this user. */
MUST_USE struct error *user_runtime_directory(char **out);
/* A mark for text that this user wrote on this machine, which a stranger's file cannot have. */
NEVER_NULL char *user_seal(const char *text);
