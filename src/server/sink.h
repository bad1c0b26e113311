/* A FILE whose text becomes the reply. */
#pragma once

#include "server/exchange.h"

#include <stdio.h>

#define JSON_TYPE "application/json"
#define CSV_TYPE "text/csv; charset=utf-8"

struct sink {
    FILE *file;
    char *text;
    size_t size;
};

MUST_USE struct error *sink_open(struct sink *sink);
/* Closes it. Returns NULL, so that a route can end with it. */
struct error *sink_reply(struct sink *sink, struct exchange *exchange, const char *content_type);
