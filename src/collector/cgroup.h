/* Finds a control group in the hierarchy that perf events use, be it of version 1 or 2. */
#pragma once

#include "base/error.h"

struct cgroup {
    char *directory;
    char *name; /* its path within the hierarchy */
};

/* `wanted` is a directory, a path in the hierarchy, a systemd unit or a container id's start. */
MUST_USE struct error *cgroup_find(const char *wanted, struct cgroup *out);
/*
 * Opens the directory into *fd, which may be -1, if it is not the one that is open there: a
 * service's cgroup is removed and made again when it restarts. Returns whether it did.
 */
bool cgroup_reopen(const struct cgroup *cgroup, int *fd);
void cgroup_cleanup(struct cgroup *cgroup);
