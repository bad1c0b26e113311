#include "collector/parcel.h"

#include "base/io.h"

#include <errno.h>
#include <sys/un.h>
#include <unistd.h>

enum { BODY_LIMIT = 64 << 20, BACKLOG = 16 };

union control {
    struct cmsghdr header;
    char space[CMSG_SPACE(PARCEL_FD_LIMIT * sizeof(int))];
};

static bool send_all(int socket, struct bytes bytes)
{
    for (size_t done = 0; done < bytes.size;) {
        ssize_t size = send(socket, bytes.data + done, bytes.size - done, MSG_NOSIGNAL);
        if (size < 0 && errno != EINTR)
            return false;
        done += (size_t)MAX(size, 0);
    }
    return true;
}

bool parcel_send(int socket, struct bytes body, const int *fds, size_t fd_count)
{
    uint32_t size = (uint32_t)body.size;
    union control control = {.space = {0}};
    struct msghdr message = {.msg_iov = &(struct iovec){&size, sizeof size}, .msg_iovlen = 1};
    if (fd_count) {
        message.msg_control = &control;
        message.msg_controllen = (socklen_t)CMSG_SPACE(fd_count * sizeof(int));
        control.header.cmsg_level = SOL_SOCKET;
        control.header.cmsg_type = SCM_RIGHTS;
        control.header.cmsg_len = (socklen_t)CMSG_LEN(fd_count * sizeof(int));
        memcpy(control.space + CMSG_LEN(0), fds, fd_count * sizeof(int));
    }
    return sendmsg(socket, &message, MSG_NOSIGNAL) == sizeof size && send_all(socket, body);
}

bool parcel_receive(int socket, struct parcel *parcel)
{
    uint32_t size = 0;
    union control control = {.space = {0}};
    struct msghdr message = {.msg_iov = &(struct iovec){&size, sizeof size},
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = CMSG_LEN(sizeof parcel->fds)};
    ssize_t received = recvmsg(socket, &message, MSG_WAITALL | MSG_CMSG_CLOEXEC);
    if (received > 0 && message.msg_controllen && control.header.cmsg_type == SCM_RIGHTS) {
        parcel->fd_count = (control.header.cmsg_len - CMSG_LEN(0)) / sizeof(int);
        memcpy(parcel->fds, control.space + CMSG_LEN(0), parcel->fd_count * sizeof(int));
    }
    if (received != sizeof size || size > BODY_LIMIT)
        return false;
    while (parcel->body.size < size)
        if (fd_read_some(socket, &parcel->body, size - parcel->body.size) <= 0)
            return false;
    return true;
}

void parcel_cleanup(struct parcel *parcel)
{
    buffer_cleanup(&parcel->body);
    while (parcel->fd_count)
        fd_cleanup(&parcel->fds[--parcel->fd_count]);
}

static socklen_t make_address(const char *name, struct sockaddr_un *address)
{
    size_t length = MIN(strlen(name), sizeof address->sun_path - 1);
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    memcpy(address->sun_path + 1, name, length);
    return (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + length);
}

int parcel_listen(const char *name)
{
    struct sockaddr_un address;
    socklen_t size = make_address(name, &address);
    SCOPED(fd) int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    bool is_open =
        fd >= 0 && bind(fd, (struct sockaddr *)&address, size) == 0 && listen(fd, BACKLOG) == 0;
    return is_open ? fd_take(&fd) : -1;
}

int parcel_connect(const char *name)
{
    struct sockaddr_un address;
    socklen_t size = make_address(name, &address);
    SCOPED(fd) int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    return fd >= 0 && connect(fd, (struct sockaddr *)&address, size) == 0 ? fd_take(&fd) : -1;
}

struct ucred parcel_peer(int socket)
{
    struct ucred peer = {.uid = (uid_t)-1};
    getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer});
    return peer;
}
