/*
 * An input can name any path. The linker sends the library's calls here (see cmake/fuzz.cmake):
 * reading outside the temporary directory finds nothing, and writing there counts as a fault.
 */
#include "fuzz.h"

#include "os/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static char *root;
static bool is_active;

static void remove_root(void)
{
    is_active = false;
    tree_remove(root);
}

void confinement_prepare(void)
{
    static const char *const places[] = {"HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME",
                                         "XDG_STATE_HOME", "PATH"};
    const char *parent = getenv("TMPDIR");
    SCOPED(heap) char *path = xasprintf("%s/sonde-fuzz-XXXXXX", parent ? parent : "/tmp");
    require(mkdtemp(path) && (root = path_resolve(path)), "the temporary directory is made");
    atexit(remove_root);
    SCOPED(heap) char *work = path_join(root, "work");
    require(directory_make_new(work) && chdir(work) == 0, "the working directory is entered");
    FOR_EACH_IN_ARRAY (place, places)
        setenv(*place, work, true);
    unsetenv("DEBUGINFOD_URLS");
    /* The descriptor stays, for the sanitizers and libFuzzer. */
    stderr = fopen("/dev/null", "w");
    require(stderr && freopen("/dev/null", "w", stdout), "the output is discarded");
}

void confine(bool is_confined)
{
    is_active = is_confined;
    SCOPED(string_list) string_list names = {0};
    directory_names(".", &names);
    FOR_EACH (name, &names)
        tree_remove(*name);
}

static bool may_read(const char *path)
{
    if (!is_active)
        return true;
    SCOPED(heap) char *absolute = path_absolute(path);
    if (path_is_within(absolute, root) || text_equal(absolute, "/dev/null"))
        return true;
    errno = ENOENT;
    return false;
}

static bool may_write(const char *path)
{
    if (!may_read(path))
        require(false, xasprintf("nothing is written outside, such as %s", path));
    return true;
}

static bool may_start(void)
{
    errno = EPERM;
    return !is_active;
}

#define GUARD(type, name, parameters, arguments, is_allowed, refusal)                              \
    STAND_IN(type, name, parameters)                                                               \
    {                                                                                              \
        return (is_allowed) ? __real_##name arguments : (refusal);                                 \
    }
#define PATH const char *path

GUARD(int, open64, (PATH, int flags, mode_t mode), (path, flags, mode),
      (flags & (O_ACCMODE | O_CREAT) ? may_write : may_read)(path), -1)
GUARD(FILE *, fopen64, (PATH, const char *mode), (path, mode),
      (*mode == 'r' ? may_read : may_write)(path), NULL)
GUARD(int, stat64, (PATH, struct stat64 *status), (path, status), may_read(path), -1)
GUARD(int, access, (PATH, int mode), (path, mode), may_read(path), -1)
GUARD(DIR *, opendir, (PATH), (path), may_read(path), NULL)
GUARD(int, mkdir, (PATH, mode_t mode), (path, mode), may_write(path), -1)
GUARD(int, mkostemp64, (char *path, int flags), (path, flags), may_write(path), -1)
GUARD(char *, mkdtemp, (char *path), (path), may_write(path), NULL)
GUARD(int, rmdir, (PATH), (path), may_write(path), -1)
GUARD(int, chmod, (PATH, mode_t mode), (path, mode), may_write(path), -1)
GUARD(int, unlink, (PATH), (path), may_write(path), -1)
GUARD(int, remove, (PATH), (path), may_write(path), -1)
GUARD(int, symlink, (const char *target, PATH), (target, path), may_write(path), -1)
GUARD(int, rename, (const char *old, PATH), (old, path), may_write(old) && may_write(path), -1)
GUARD(int, renameat2, (int from, const char *old, int to, PATH, unsigned flags),
      (from, old, to, path, flags), may_write(old) && may_write(path), -1)
GUARD(int, linkat, (int from, const char *old, int to, PATH, int flags),
      (from, old, to, path, flags), may_read(old) && may_write(path), -1)
GUARD(pid_t, fork, (void), (), may_start(), -1)
GUARD(int, socket, (int domain, int type, int protocol), (domain, type, protocol), may_start(), -1)
GUARD(int, kill, (pid_t pid, int number), (pid, number), may_start(), -1)
/* The collector would change these for the whole fuzzer. */
GUARD(pid_t, setsid, (void), (), may_start(), -1)
GUARD(int, prctl, (int option, long a, long b, long c, long d), (option, a, b, c, d), may_start(),
      -1)
GUARD(int, sigaction, (int number, const struct sigaction *new, struct sigaction *old),
      (number, new, old), may_start(), -1)
/* What a made-up collector's program prints. */
GUARD(ssize_t, write, (int fd, const void *data, size_t size), (fd, data, size),
      !is_active || fd != STDERR_FILENO, (ssize_t)size)
