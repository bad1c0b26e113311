/* One request and its reply, as a route sees them. Routes run on many threads at once. */
#pragma once

#include "base/error.h"
#include "base/text.h"

#include <jansson.h>

struct services;

struct exchange {
    struct services *services;
    string_list names, values; /* the query's parameters */
    json_t *body;              /* an object, for a POST */

    struct buffer reply;
    const char *content_type;
};

/* An error becomes {"error": message}: status 400 for wrong usage, else 422. */
typedef struct error *route_handler(struct exchange *exchange);

/* The last value, or NULL if it is absent or empty. */
const char *exchange_text(const struct exchange *exchange, const char *name);
/* Off if it is absent, empty, or a usual spelling of "no". */
bool exchange_flag(const struct exchange *exchange, const char *name);
void exchange_texts(const struct exchange *exchange, const char *name, string_list *values);
/* Leaves *out alone if the parameter is absent. A value over the limit counts as the limit. */
MUST_USE struct error *exchange_number(const struct exchange *exchange, const char *name,
                                       uint64_t limit, uint64_t *out);
/* Takes over the value. Returns NULL, so that a route can end with it. */
struct error *exchange_reply(struct exchange *exchange, json_t *value);
void exchange_cleanup(struct exchange *exchange);
