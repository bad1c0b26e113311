/* Stream sockets in the file system, between processes of one user. */
#pragma once

#include "base/error.h"

/* Replaces what a dead process left at the path. The descriptor does not block. */
MUST_USE struct error *local_socket_listen(const char *path, int *fd);
/* -1 if nobody is waiting. Another user's connection is closed unheard. */
int local_socket_accept(int listener);
/* -1 with errno set: ECONNREFUSED if its owner has died, EPERM if that is another user. */
int local_socket_connect(const char *path);
void local_socket_remove(const char *path);
