/* The page's files, which the build puts inside this program. */
#pragma once

struct embedded_asset {
    const char *name;
    const char *sha256;
    const unsigned char *start, *end;
};

/* Ends with a row whose name is NULL. It has no others if the page could not be built. */
extern const struct embedded_asset embedded_assets[];
