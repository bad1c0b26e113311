/* Messages with descriptors, between the two collectors of a run with --sudo. */
#pragma once

#include "base/buffer.h"

#include <sys/socket.h>

enum { PARCEL_FD_LIMIT = 5 };

struct parcel {
    struct buffer body;
    int fds[PARCEL_FD_LIMIT];
    size_t fd_count;
};

/* The descriptors stay the caller's. */
bool parcel_send(int socket, struct bytes body, const int *fds, size_t fd_count);
/* Waits for one. Its descriptors close on exec. */
bool parcel_receive(int socket, struct parcel *parcel);
void parcel_cleanup(struct parcel *parcel);

/* The name is abstract: it needs no directory that both users trust. -1 with errno set. */
int parcel_listen(const char *name);
int parcel_connect(const char *name);
/* Anyone can use such a name, so ask this first. The uid is -1 if the kernel does not say. */
struct ucred parcel_peer(int socket);
