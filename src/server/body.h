/* The members of a request's body. A member of the wrong type is wrong usage. */
#pragma once

#include "base/error.h"
#include "base/text.h"

#include <jansson.h>

/* It must be there, and not be empty. */
MUST_USE struct error *body_text(const json_t *body, const char *key, const char **out);
MUST_USE struct error *body_number(const json_t *body, const char *key, uint64_t *out);
/* One that is absent is an empty list. */
MUST_USE struct error *body_texts(const json_t *body, const char *key, string_list *out);
