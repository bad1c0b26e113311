/* The formats that a view can be written in, for other tools. */
#pragma once

#include "query/view.h"

#include <stdio.h>

struct exporter {
    const char *name, *summary;
    void (*write)(FILE *out, const struct view *view);
};

/* Ends with a row whose name is NULL. */
extern const struct exporter exporters[];

void folded_write(FILE *out, const struct view *view);
