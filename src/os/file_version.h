/* Tells whether a file or a directory has changed, even if its modification time was set back. */
#pragma once

#include "base/memory.h"

struct file_version {
    bool is_regular;
    uint64_t size;
    uint64_t place;      /* the same for every path to it */
    uint64_t changed_ns; /* of its last change of any kind, which no program can choose */
};

/* Follows links. */
bool file_version(const char *path, struct file_version *version);
bool file_is_readable(const char *path);
