/* Opens the files of a process whose names it controls, without lending it our privileges. */
#pragma once

#include "base/text.h"

#include <sys/stat.h>

/* Where a process sees a directory, and who it is. Both stay known after it has gone. */
struct jit_access {
    uint32_t pid, inner_pid; /* the second is as it sees itself */
    uint32_t uid, gid;
    int directory;
};

/* If the process has gone already, this is the collector's own view. */
void jit_access_start(struct jit_access *access, uint32_t pid, const char *directory);
/* A regular file with one name, of the process's user or root, that the process may read; or -1. */
int jit_access_open(struct jit_access *access, const char *name, struct stat *status);
