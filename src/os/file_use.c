#include "os/file_use.h"

#include "base/io.h"

#include <fcntl.h>
#include <sys/stat.h>

enum { STAT_BLOCK_SIZE = 512 };

static uint64_t ns_of(struct timespec time)
{
    return (uint64_t)time.tv_sec * NS_PER_SECOND + (uint64_t)time.tv_nsec;
}

bool file_use_of(const char *path, struct file_use *out)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return false;
    *out = (struct file_use){
        MAX((uint64_t)status.st_blocks * STAT_BLOCK_SIZE, (uint64_t)status.st_size),
        MAX(ns_of(status.st_atim), ns_of(status.st_mtim))};
    return true;
}

/* Reading would not do: most file systems note only a day's first read, and some none. */
void file_mark_used(const char *path)
{
    utimensat(AT_FDCWD, path, (struct timespec[]){{.tv_nsec = UTIME_NOW}, {.tv_nsec = UTIME_OMIT}},
              0);
}

void file_mark_changed(const char *path)
{
    utimensat(AT_FDCWD, path, NULL, 0);
}

bool file_append(const char *path, struct bytes bytes)
{
    SCOPED(fd) int fd = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600);
    return fd >= 0 && fd_write_all(fd, bytes);
}
