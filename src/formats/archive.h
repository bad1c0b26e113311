/* A result and its binaries in one file, in the stream's chunks. docs/result.md specifies it. */
#pragma once

#include "profile/profile.h"
#include "result/result.h"

struct archive_totals {
    size_t binaries;
    string_list missing; /* the modules whose binary was not found */
    uint64_t size;
};

/* `profile` is the result's own. The file appears whole, or not at all; "-" is standard output. */
MUST_USE struct error *archive_write(const struct result *result, const struct profile *profile,
                                     const char *path, struct archive_totals *totals);
bool archive_recognize(struct bytes bytes);
/* The result's files go into the directory, and the binaries into the cache. */
MUST_USE struct error *archive_unpack(struct bytes bytes, const char *directory);

/* Stored: never renumber. They share no number with the stream's records or the link's messages. */
enum archive_tag {
    ARCHIVE_HEADER = TAG_REQUIRED(32), /* version */
    ARCHIVE_ENTRY = TAG_REQUIRED(33),  /* role, name, identity kind, identity */
    ARCHIVE_DATA = TAG_REQUIRED(34),   /* bytes */
    ARCHIVE_END = TAG_REQUIRED(35),
};

enum archive_role { ARCHIVED_RESULT_FILE = 0, ARCHIVED_BINARY = 1, ARCHIVED_DEBUG_FILE = 2 };

enum { ARCHIVE_VERSION = 1 };
