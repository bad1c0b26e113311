/* The scripts and styles of gui/export, which the build puts inside this program. */
#pragma once

struct page_file {
    const char *name;
    const char *sha256;
    const unsigned char *start, *end;
};

/* Ends with a row whose name is NULL. */
extern const struct page_file page_files[];
