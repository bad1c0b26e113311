/* Which rows of an outline a request wants, and in what order. */
#pragma once

#include "query/outline.h"
#include "server/library.h"

/* Indices into the rows, by the parameters `sort`, `ascending` and `any-event`. */
MUST_USE struct error *order_rows(const struct exchange *exchange, struct desk *desk,
                                  struct outline_rows *found, u32_vector *order);
