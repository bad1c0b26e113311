/* Text inside HTML and SVG. Whatever its bytes, it stays text and leaves XML well-formed. */
#pragma once

#include "base/buffer.h"

#include <stdio.h>

/* With what XML forbids or a reader cannot see as \xNN. Cut, with an ellipsis, if it is huge. */
NEVER_NULL char *markup_printable(const char *text);
/* For the content of an element, not of an attribute. Neither checks nor cuts. */
void markup_escape(FILE *out, struct bytes text);
/* Printable, then escaped. */
void markup_text(FILE *out, const char *text);
/* A printable text, with an ellipsis if it has more characters than that. Returns whether it has.
 */
bool markup_clip(FILE *out, const char *printable, size_t width);
/* `opening` is markup, such as `p class="note"`; all that the format gives is text. */
void markup_element(FILE *out, const char *opening, const char *format, ...) PRINTF_LIKE(3, 4);

/* One of the page files. */
struct bytes markup_file(const char *name);
