/* Checks the files that a standalone capture carries, and caches them. None of them is trusted. */
#pragma once

#include "image/cache.h"
#include "stream/carried.h"

struct carried_files {
    uint32_t next_sequence;
    struct buffer raw;
    /* The file under way, if `path` is set. That is the target's, and serves only for messages. */
    char *path;
    uint64_t role, size;
    struct identity identity;
    struct cache_entry entry;

    uint64_t count, stored_size, total_size; /* so far */
    string_list warnings;
};

/* Takes an intact chunk of the files channel. */
MUST_USE struct error *carried_files_take(struct carried_files *files, const struct chunk *chunk);
/* Tells it that the capture ends here. */
void carried_files_finish(struct carried_files *files);
void carried_files_cleanup(struct carried_files *files);
