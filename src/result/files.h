/* The files that make up a result, for moving one from place to place. */
#pragma once

#include "os/file.h"

/* Relative to the directory. Links, and entries that this version does not know, are left out. */
void result_file_names(const char *directory, string_list *names);

/* A file being written into a result. A zeroed one swallows what it is given. */
struct result_file {
    struct draft draft;
    char *path;
};

/* A name that no result has leaves the file closed, so a stranger cannot choose a path. */
MUST_USE struct error *result_file_open(struct result_file *file, const char *directory,
                                        const char *name);
MUST_USE struct error *result_file_write(struct result_file *file, struct bytes bytes);
MUST_USE struct error *result_file_commit(struct result_file *file);
void result_file_cleanup(struct result_file *file);
/* A copy and never a link, which would let a later change of the original into the result. */
MUST_USE struct error *result_file_copy(const char *from, const char *directory, const char *name);
