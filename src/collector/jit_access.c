#include "collector/jit_access.h"

#include "collector/procfs.h"

#include <fcntl.h>
#include <grp.h>
#include <sys/fsuid.h>
#include <unistd.h>

/* The last number of these lines is the one for files, or for the innermost namespace. */
static void read_last_number(uint32_t pid, const char *key, uint32_t *number)
{
    SCOPED(heap) char *path = xasprintf("/proc/%u/status", pid);
    SCOPED(heap) char *line = procfs_field(path, key);
    const char *tab = line ? strrchr(line, '\t') : NULL;
    if (line)
        *number = (uint32_t)strtoul(tab ? tab : line, NULL, 10);
}

static void read_credentials(struct jit_access *access)
{
    read_last_number(access->pid, "Uid", &access->uid);
    read_last_number(access->pid, "Gid", &access->gid);
}

void jit_access_start(struct jit_access *access, uint32_t pid, const char *directory)
{
    enum { FLAGS = O_PATH | O_DIRECTORY | O_CLOEXEC };
    SCOPED(heap) char *path = xasprintf("/proc/%u/root%s", pid, directory);
    *access = (struct jit_access){pid, pid, geteuid(), getegid(), open(path, FLAGS)};
    read_last_number(pid, "NSpid", &access->inner_pid);
    read_credentials(access);
    if (access->directory < 0 && access->inner_pid == pid)
        access->directory = open(directory, FLAGS);
}

static int open_as_process(const struct jit_access *access, const char *name)
{
    enum { FLAGS = O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY };
    if (geteuid() || !access->uid)
        return openat(access->directory, name, FLAGS);
    int count = MAX(getgroups(0, NULL), 0), fd = -1;
    SCOPED(heap) gid_t *groups = xcalloc((size_t)count + 1, sizeof *groups);
    if (getgroups(count, groups) != count || (count && setgroups(0, NULL) != 0))
        return -1;
    setfsgid(access->gid);
    setfsuid(access->uid);
    /* Only a second call tells whether the first worked. */
    if ((uint32_t)setfsuid(access->uid) == access->uid)
        fd = openat(access->directory, name, FLAGS);
    setfsuid(0);
    setfsgid(getegid());
    setgroups((size_t)count, groups);
    return fd;
}

int jit_access_open(struct jit_access *access, const char *name, struct stat *status)
{
    /* Merely opening a device can set it off. */
    if (fstatat(access->directory, name, status, AT_SYMLINK_NOFOLLOW) != 0 ||
        !S_ISREG(status->st_mode))
        return -1;
    read_credentials(access); /* a daemon starts as root */
    SCOPED(fd) int fd = open_as_process(access, name);
    bool is_own = fd >= 0 && fstat(fd, status) == 0 && S_ISREG(status->st_mode) &&
                  status->st_nlink <= 1 && (status->st_uid == access->uid || !status->st_uid);
    return is_own ? fd_take(&fd) : -1;
}
