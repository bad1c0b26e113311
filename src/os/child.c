#include "os/child.h"

#include "os/file.h"

#include <signal.h>
#include <sys/wait.h>

struct error *program_path(char **out)
{
    *out = path_resolve("/proc/self/exe");
    return *out ? NULL : error_errno("cannot find this program's own file");
}

void child_interrupt(int pid)
{
    /* Not INT, which is ignored in all that a shell starts in the background. */
    kill(pid, SIGTERM);
}

bool child_has_ended(int pid, int *status)
{
    int raw = 0;
    if (waitpid(pid, &raw, WNOHANG) == 0)
        return false;
    *status = WIFSIGNALED(raw) ? 128 + WTERMSIG(raw) : WEXITSTATUS(raw);
    return true;
}
