/* Android maps a library straight from its APK, a zip file in which it lies uncompressed. */
#pragma once

#include "base/memory.h"

struct zip_member {
    uint64_t start, size; /* of its data within the archive */
    char *name;
};

bool zip_is_archive(int fd);
/* The uncompressed member whose data has that offset. The caller frees its name. */
bool zip_find_member(int fd, uint64_t archive_size, uint64_t file_offset, struct zip_member *out);
