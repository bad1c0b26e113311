/* What tells one binary from every other. A name or a path is only a hint. */
#pragma once

#include "base/digest.h"

/* Stored: never renumber. Readers compare and print kinds that they do not know. */
enum identity_kind {
    IDENTITY_NONE = 0,
    IDENTITY_BUILD_ID = 1,
    IDENTITY_CONTENT = 2, /* SHA-256 of the whole file */
    IDENTITY_BOOT = 3,    /* SHA-256 of a kernel's boot id and module list */
    IDENTITY_PE = 4,      /* CodeView GUID, then age */
    IDENTITY_MACH_O = 5,  /* LC_UUID */
};

enum { IDENTITY_MAX_SIZE = 64 };

struct identity {
    uint8_t kind;
    uint8_t size;
    uint8_t data[IDENTITY_MAX_SIZE];
};

struct identity_text {
    char text[2 * IDENTITY_MAX_SIZE + 16];
};

/* No identity if the bytes are empty or too many. */
struct identity identity_make(uint64_t kind, struct bytes bytes);
struct identity identity_of_digest(enum identity_kind kind, struct sha256 *sha);
struct bytes identity_bytes(const struct identity *identity);
/* Two absent identities are not equal: they prove nothing. */
bool identity_equal(const struct identity *a, const struct identity *b);
/* A build id in hex, other kinds with a prefix such as "sha256-". Safe as a file name. */
struct identity_text identity_format(const struct identity *identity);
