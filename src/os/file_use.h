/* When a file was last of use, for a cache that lets the others go. */
#pragma once

#include "base/buffer.h"

struct file_use {
    uint64_t size;    /* on the disk */
    uint64_t used_ns; /* when it was last written, read or marked */
};

/* Both follow links. Marking leaves the time of change, and so file_stamp, as it is. */
bool file_use_of(const char *path, struct file_use *out);
void file_mark_used(const char *path);
/* As if it had just been written. */
void file_mark_changed(const char *path);
/* Makes the file if need be. The bytes of one call stay together. */
bool file_append(const char *path, struct bytes bytes);
