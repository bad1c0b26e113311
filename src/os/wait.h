/* Waiting until one of several descriptors can be read or written. */
#pragma once

#include "base/io.h"

#include <poll.h>

enum readiness { READY_TO_READ = POLLIN, READY_TO_WRITE = POLLOUT };

typedef VECTOR(struct pollfd) wait_list;

/* A negative descriptor is left out. */
void wait_list_add(wait_list *waits, int fd, enum readiness readiness);
/* A caught signal ends the wait too. */
void wait_for_any(wait_list *waits, uint64_t patience_ns);
/* Also true for a descriptor that has ended or broken: the next call on it will tell. */
bool fd_is_ready(int fd, enum readiness readiness);
/*
 * Writes as much as goes without waiting to a descriptor that other processes share, and that
 * must therefore stay in blocking mode. Returns how much that was, or -1 with errno set.
 */
ssize_t fd_write_shared(int fd, struct bytes bytes);
