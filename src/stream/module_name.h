/* The record that names a function of a module whose file may never be found. */
#pragma once

#include "base/reader.h"

struct module_name {
    uint32_t module;
    uint64_t file_offset, size;
    char *name; /* a decoded one is the caller's to free */
};

void module_name_encode(struct buffer *out, const struct module_name *name);
struct module_name module_name_decode(struct reader *body);
