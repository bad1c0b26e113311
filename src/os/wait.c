#include "os/wait.h"

#include <errno.h>
#include <limits.h>
#include <unistd.h>

/* What a terminal that polls as writable is taken to have room for; a pipe has PIPE_BUF. */
enum { TERMINAL_ROOM = 256 };

void wait_list_add(wait_list *waits, int fd, enum readiness readiness)
{
    if (fd >= 0)
        vector_push(waits, (struct pollfd){.fd = fd, .events = (short)readiness});
}

void wait_for_any(wait_list *waits, uint64_t patience_ns)
{
    poll(waits->items, waits->count, (int)MIN(patience_ns / NS_PER_MS, INT_MAX));
}

bool fd_is_ready(int fd, enum readiness readiness)
{
    return poll(&(struct pollfd){.fd = fd, .events = (short)readiness}, 1, 0) > 0;
}

ssize_t fd_write_shared(int fd, struct bytes bytes)
{
    size_t room = isatty(fd) ? TERMINAL_ROOM : PIPE_BUF, done = 0;
    while (done < bytes.size && fd_is_ready(fd, READY_TO_WRITE)) {
        ssize_t written = write(fd, bytes.data + done, MIN(bytes.size - done, room));
        if (written < 0 && !done && errno != EAGAIN && errno != EINTR)
            return -1;
        if (written <= 0)
            break;
        done += (size_t)written;
    }
    return (ssize_t)done;
}
