/*
 * What a collector that sudo started knows of the login behind it: a connection to the launcher,
 * and the setting that a program would have had there.
 */
#pragma once

#include "base/error.h"
#include "collector/parcel.h"

#include <sys/resource.h>
#include <sys/types.h>

struct login {
    int launcher;
    struct ucred user;
    struct parcel greeting; /* has the standard descriptors, and then the directory */
    mode_t umask;
    struct rlimit limits[RLIM_NLIMITS];
};

/* For the launcher: describes this process. */
bool login_greet(int socket);
/* For root: also replaces the environment by the login's. The launcher must run as `uid`. */
MUST_USE struct error *login_join(struct login *login, const char *name, uint64_t uid);
/* Gives a child of root the rest of the setting. False with errno set. */
bool login_enter(const struct login *login);
void login_cleanup(struct login *login);
