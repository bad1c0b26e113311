/* The collectors that the build has put inside this program. */
#pragma once

struct embedded_collector {
    const char *arch;
    const char *sha256;
    const unsigned char *start, *end;
};

/* Ends with a row whose arch is NULL. */
extern const struct embedded_collector embedded_collectors[];
