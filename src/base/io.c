#include "base/io.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

static uint64_t clock_ns(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * NS_PER_SECOND + (uint64_t)now.tv_nsec;
}

uint64_t monotonic_ns(void)
{
    return clock_ns(CLOCK_MONOTONIC);
}

uint64_t wall_clock_ns(void)
{
    return clock_ns(CLOCK_REALTIME);
}

void sleep_ns(uint64_t duration_ns)
{
    struct timespec duration = {.tv_sec = (time_t)(duration_ns / NS_PER_SECOND),
                                .tv_nsec = (long)(duration_ns % NS_PER_SECOND)};
    nanosleep(&duration, NULL);
}

bool fd_write_all(int fd, struct bytes bytes)
{
    for (size_t done = 0; done < bytes.size;) {
        ssize_t written = write(fd, bytes.data + done, bytes.size - done);
        if (written < 0 && errno != EINTR)
            return false;
        done += written > 0 ? (size_t)written : 0;
    }
    return true;
}

ssize_t fd_read_some(int fd, struct buffer *out, size_t limit)
{
    ssize_t size;
    do
        size = read(fd, buffer_room(out, limit), limit);
    while (size < 0 && errno == EINTR);
    out->size += size > 0 ? (size_t)size : 0;
    return size;
}

bool fd_write_some(int fd, struct buffer *pending)
{
    ssize_t written = pending->size ? write(fd, pending->data, pending->size) : 0;
    if (written < 0)
        return errno == EAGAIN || errno == EINTR;
    buffer_consume(pending, (size_t)written);
    return true;
}

bool read_may_continue(ssize_t result)
{
    return result > 0 || (result < 0 && errno == EAGAIN);
}

void fd_set_nonblocking(int fd)
{
    fcntl(fd, F_SETFL, fcntl(fd, F_GETFL) | O_NONBLOCK);
}

struct error *file_read(const char *path, struct buffer *out)
{
    SCOPED(fd) int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t size = -1;
    while (fd >= 0 && (size = fd_read_some(fd, out, MAX(out->size, 2048))) > 0)
        continue;
    return size < 0 ? error_errno("cannot read %s", path) : NULL;
}

char *file_read_text(const char *path)
{
    SCOPED(buffer) struct buffer text = {0};
    return succeeded(file_read(path, &text)) ? buffer_take_text(&text) : NULL;
}

static void remove_within(int parent_fd, const char *name)
{
    if (unlinkat(parent_fd, name, 0) == 0)
        return;
    int fd = openat(parent_fd, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    DIR *listing = fd < 0 ? NULL : fdopendir(fd);
    for (const struct dirent *entry; listing && (entry = readdir(listing));)
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            remove_within(fd, entry->d_name);
    if (listing)
        closedir(listing);
    else
        fd_cleanup(&fd);
    unlinkat(parent_fd, name, AT_REMOVEDIR);
}

void tree_remove(const char *path)
{
    remove_within(AT_FDCWD, path);
}
