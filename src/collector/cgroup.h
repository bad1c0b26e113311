/* Finds a control group, of version 1 or 2, and tells who is in it. */
#pragma once

#include "base/error.h"

struct cgroup {
    char *directory;
    char *name;          /* its path within the hierarchy */
    char *mount_options; /* which name a version 1 hierarchy's controllers; NULL for version 2 */
    bool has_perf_controller;
};

/* `wanted` is a directory, a path in the hierarchy, a systemd unit or a container id's start. */
MUST_USE struct error *cgroup_find(const char *wanted, struct cgroup *out);
/*
 * Opens the directory into *fd, which may be -1, if it is not the one that is open there: a
 * service's cgroup is removed and made again when it restarts. Returns whether it did.
 */
bool cgroup_reopen(const struct cgroup *cgroup, int *fd);

enum membership { MEMBERSHIP_UNKNOWN, MEMBERSHIP_INSIDE, MEMBERSHIP_OUTSIDE };

/* Unknown for a process that has exited. */
enum membership cgroup_membership(const struct cgroup *cgroup, uint32_t pid);
void cgroup_cleanup(struct cgroup *cgroup);
