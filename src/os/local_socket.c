#include "os/local_socket.h"

#include <errno.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

enum { BACKLOG = 16 };

static bool address_of(const char *path, struct sockaddr_un *address)
{
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    errno = ENAMETOOLONG;
    return memccpy(address->sun_path, path, 0, sizeof address->sun_path);
}

static bool peer_is_same_user(int fd)
{
    struct ucred peer;
    socklen_t size = sizeof peer;
    bool is_same =
        getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && peer.uid == geteuid();
    errno = EPERM;
    return is_same;
}

struct error *local_socket_listen(const char *path, int *fd)
{
    struct sockaddr_un address;
    SCOPED(fd) int listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    unlink(path);
    if (listener < 0 || !address_of(path, &address) ||
        bind(listener, (struct sockaddr *)&address, sizeof address) != 0 ||
        listen(listener, BACKLOG) != 0)
        return error_errno("cannot listen at %s", path);
    *fd = fd_take(&listener);
    return NULL;
}

int local_socket_accept(int listener)
{
    SCOPED(fd) int fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
    return fd >= 0 && peer_is_same_user(fd) ? fd_take(&fd) : -1;
}

int local_socket_connect(const char *path)
{
    struct sockaddr_un address;
    SCOPED(fd) int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    bool is_connected = fd >= 0 && address_of(path, &address) &&
                        connect(fd, (struct sockaddr *)&address, sizeof address) == 0 &&
                        peer_is_same_user(fd);
    return is_connected ? fd_take(&fd) : -1;
}

void local_socket_remove(const char *path)
{
    unlink(path);
}
