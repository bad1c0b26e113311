#include "os/process.h"

#include "os/file.h"
#include "os/terminal.h"
#include "os/user.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

struct error *pipe_make(int *read_end, int *write_end)
{
    int fds[2];
    if (pipe2(fds, O_CLOEXEC) != 0)
        return error_errno("cannot make a pipe");
    *read_end = fds[0];
    *write_end = fds[1];
    return NULL;
}

struct error *socket_pair_make(int *near, int *far)
{
    int fds[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, fds) != 0)
        return error_errno("cannot make a socket");
    *near = fds[0];
    *far = fds[1];
    return NULL;
}

struct error *fd_duplicate(int fd, int *copy)
{
    *copy = fcntl(fd, F_DUPFD_CLOEXEC, 0);
    return *copy < 0 ? error_errno("cannot copy a descriptor") : NULL;
}

/* Returns only if it fails. The cache serves where memory may not be executed. */
static void exec_from_memory(const struct spawn *spawn)
{
    int memory = memfd_create(spawn->arguments[0], MFD_CLOEXEC);
    if (memory >= 0 && fd_write_all(memory, spawn->executable))
        fexecve(memory, spawn->arguments, environ);
    SCOPED(heap) char *directory = NULL;
    if (!succeeded(user_cache_directory("bin", &directory)))
        return;
    SCOPED(heap) char *path = path_join(directory, spawn->arguments[0]);
    if (succeeded(file_replace(path, spawn->executable)) && chmod(path, 0700) == 0)
        execv(path, spawn->arguments);
}

static _Noreturn void become_child(const struct spawn *spawn, int failure_fd)
{
    for (int standard = 0; standard < 3; standard++)
        if (spawn->standard[standard] >= 0)
            dup2(spawn->standard[standard], standard);
    if (spawn->inherited_fd >= 0)
        fcntl(spawn->inherited_fd, F_SETFD, 0);
    for (int i = 0; spawn->passed_fds && i < 3; i++)
        fcntl(spawn->passed_fds[i], F_SETFD, 0);
    if (spawn->executable.size)
        signals_restore_for_child();
    if (spawn->ignores_interrupt)
        signal(SIGINT, SIG_IGN);
    sigset_t none;
    if (spawn->unblocks_signals && sigemptyset(&none) == 0)
        sigprocmask(SIG_SETMASK, &none, NULL);
    if (spawn->leaves_terminal)
        setsid();
    if (spawn->setting)
        putenv((char *)spawn->setting);
    if (spawn->executable.size)
        exec_from_memory(spawn);
    else
        execvp(spawn->arguments[0], spawn->arguments);
    int cause = errno;
    fd_write_all(failure_fd, (struct bytes){(const uint8_t *)&cause, sizeof cause});
    _exit(127);
}

struct error *process_spawn(const struct spawn *spawn, int *pid)
{
    SCOPED(fd) int failure_in = -1, failure_out = -1;
    TRY(pipe_make(&failure_in, &failure_out));
    pid_t child = fork();
    if (child < 0)
        return error_errno("cannot start %s", spawn->arguments[0]);
    if (child == 0)
        become_child(spawn, failure_out);
    fd_cleanup(&failure_out);
    int cause;
    if (TEMP_FAILURE_RETRY(read(failure_in, &cause, sizeof cause)) == sizeof cause) {
        waitpid(child, NULL, 0);
        errno = cause;
        return error_errno("cannot run %s", spawn->arguments[0]);
    }
    *pid = child;
    return NULL;
}

static bool wait_for_exit(int pid, uint64_t patience_ns, int *status)
{
    uint64_t start_ns = monotonic_ns();
    for (uint64_t nap_ns = NS_PER_MS / 10;; nap_ns = MIN(nap_ns * 2, 10 * NS_PER_MS)) {
        if (waitpid(pid, status, WNOHANG) != 0)
            return true;
        if (monotonic_ns() - start_ns >= patience_ns)
            return false;
        sleep_ns(nap_ns);
    }
}

int process_finish(int pid, uint64_t patience_ns)
{
    int status = 0;
    if (!wait_for_exit(pid, patience_ns, &status)) {
        kill(pid, SIGTERM);
        kill(pid, SIGCONT);
        if (!wait_for_exit(pid, NS_PER_SECOND, &status) && kill(pid, SIGKILL) == 0)
            wait_for_exit(pid, NS_PER_SECOND, &status);
    }
    return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

struct error *process_output(char *const *arguments, struct buffer *output)
{
    SCOPED(fd) int in = -1, out = -1, nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
    TRY(pipe_make(&in, &out));
    int pid = 0;
    TRY(process_spawn(
        &(struct spawn){arguments, .standard = {nothing, out, nothing}, .inherited_fd = -1}, &pid));
    fd_cleanup(&out);
    while (fd_read_some(in, output, 64 << 10) > 0)
        continue;
    int status = process_finish(pid, 10 * NS_PER_SECOND);
    return status ? error_new("%s failed with status %d", arguments[0], status) : NULL;
}

char *process_find_command(const char *name)
{
    SCOPED(string_list) string_list directories = {0};
    const char *search_path = getenv("PATH");
    if (strchr(name, '/'))
        string_list_add(&directories, "");
    else
        string_list_split(&directories, search_path ? search_path : "/usr/bin:/bin", ":");
    FOR_EACH (directory, &directories) {
        SCOPED(heap) char *path = path_join(*directory, name);
        if (file_is_regular(path) && access(path, X_OK) == 0)
            return TAKE(path);
    }
    return NULL;
}

char *host_machine(void)
{
    struct utsname system = {0};
    uname(&system);
    return xstrdup(system.machine);
}
