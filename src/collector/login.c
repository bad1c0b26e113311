#include "collector/login.h"

#include "base/reader.h"
#include "base/text.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { DIRECTORY_AT = 3, GREETING_FD_COUNT };

bool login_greet(int socket)
{
    SCOPED(buffer) struct buffer body = {0};
    mode_t mask = umask(0);
    umask(mask);
    buffer_varint(&body, mask);
    for (int resource = 0; resource < RLIM_NLIMITS; resource++) {
        struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
        getrlimit(resource, &limit);
        buffer_varint(&body, limit.rlim_cur);
        buffer_varint(&body, limit.rlim_max);
    }
    for (char **setting = environ; *setting; setting++)
        buffer_string(&body, *setting);
    /* Unlike ".", this opens a directory that the login may not search. */
    SCOPED(fd) int directory = open("/proc/self/cwd", O_PATH | O_CLOEXEC);
    const int fds[] = {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO, directory};
    return parcel_send(socket, buffer_bytes(&body), fds, COUNT_OF(fds));
}

static void adopt_environment(struct reader *body)
{
    clearenv();
    while (body->left && !body->failed) {
        SCOPED(heap) char *setting = reader_string(body);
        char *value = setting;
        const char *name = strsep(&value, "=");
        if (value)
            setenv(name, value, false);
    }
}

struct error *login_join(struct login *login, const char *name, uint64_t uid)
{
    login->launcher = parcel_connect(name);
    if (login->launcher < 0)
        return error_errno("the command of --sudo must stay in the login's network namespace, "
                           "but root cannot reach the login's collector");
    login->user = parcel_peer(login->launcher);
    if (login->user.uid != uid)
        return error_new("another user answers in place of the login's collector");
    if (!parcel_receive(login->launcher, &login->greeting) ||
        login->greeting.fd_count != GREETING_FD_COUNT)
        return error_new("the login's collector has ended");
    struct reader body = reader_of(buffer_bytes(&login->greeting.body));
    login->umask = (mode_t)reader_varint(&body);
    FOR_EACH_IN_ARRAY (limit, login->limits) {
        limit->rlim_cur = (rlim_t)reader_varint(&body);
        limit->rlim_max = (rlim_t)reader_varint(&body);
    }
    adopt_environment(&body);
    return reader_check(&body, "login");
}

bool login_enter(const struct login *login)
{
    umask(login->umask);
    for (int standard = 0; standard < 3; standard++)
        if (dup2(login->greeting.fds[standard], standard) < 0)
            return false;
    /* In a container, root may be unable to raise a limit that sudo has lowered. */
    for (int resource = 0; resource < RLIM_NLIMITS; resource++)
        setrlimit(resource, &login->limits[resource]);
    return fchdir(login->greeting.fds[DIRECTORY_AT]) == 0;
}

void login_cleanup(struct login *login)
{
    fd_cleanup(&login->launcher);
    parcel_cleanup(&login->greeting);
}
