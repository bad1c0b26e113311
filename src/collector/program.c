#include "collector/program.h"

#include "base/io.h"
#include "collector/account.h"
#include "collector/execute.h"
#include "collector/keeper.h"
#include "collector/launcher.h"
#include "collector/upload.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum launch_step { STEP_DIRECTORY, STEP_EXEC };

struct launch_failure {
    enum launch_step step;
    struct execute_failure why;
};

/* The children's ends of the descriptors in struct program. */
struct far_ends {
    int keeper, gate, pipes[3];
};

static void far_ends_cleanup(struct far_ends *ends)
{
    fd_cleanup(&ends->keeper);
    fd_cleanup(&ends->gate);
    FOR_EACH_IN_ARRAY (fd, ends->pipes)
        fd_cleanup(fd);
}

void program_reserve_standard_fds(void)
{
    for (int standard = STDIN_FILENO; standard <= STDERR_FILENO; standard++)
        if (fcntl(standard, F_GETFD) < 0)
            open("/", O_RDONLY | O_CLOEXEC);
}

static bool make_socket_pair(int *near, int *far)
{
    int fds[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, fds) != 0)
        return false;
    *near = fds[0];
    *far = fds[1];
    return true;
}

static bool make_pipes(struct program *program, struct far_ends *far)
{
    for (int standard = 0; standard < 3; standard++) {
        int fds[2];
        if (pipe2(fds, O_CLOEXEC) != 0)
            return false;
        program->pipes[standard] = fds[standard == STDIN_FILENO];
        far->pipes[standard] = fds[standard != STDIN_FILENO];
        fd_set_nonblocking(program->pipes[standard]);
    }
    return true;
}

static _Noreturn void fail_launch(int gate, enum launch_step step, struct execute_failure why)
{
    struct launch_failure failure = {step, why};
    send(gate, &failure, sizeof failure, MSG_NOSIGNAL);
    _exit(127);
}

static _Noreturn void become_program(const struct request *request, const char *path,
                                     const struct far_ends *far)
{
    for (int standard = 0; standard < 3; standard++)
        if (far->pipes[standard] >= 0)
            dup2(far->pipes[standard], standard);
    /* The last resort, should the keeper be killed too. */
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    FOR_EACH (setting, &request->environment)
        putenv(*setting);
    pid_t pid = getpid();
    char go;
    if (send(far->gate, &pid, sizeof pid, MSG_NOSIGNAL) < 0 || read(far->gate, &go, 1) != 1)
        _exit(127);
    if (request->working_directory && chdir(request->working_directory) != 0)
        fail_launch(far->gate, STEP_DIRECTORY, (struct execute_failure){.cause = errno});
    fail_launch(far->gate, STEP_EXEC, execute(path, &request->arguments));
}

/* The keeper changes user too, so that no root process stays behind after a detach. */
static void change_user(const struct program *program, const struct account *account,
                        const struct far_ends *far)
{
    /* Only a pipe's owner can open it again as /dev/stdout. */
    bool is_ready = true;
    FOR_EACH_IN_ARRAY (fd, far->pipes)
        is_ready &= *fd < 0 || fchown(*fd, account->uid, account->gid) == 0;
    if (program->login) {
        /* sudo may have given us a terminal, which it hangs up when the collector ends. */
        setsid();
        is_ready &= login_enter(program->login);
        struct login inherited = *program->login;
        login_cleanup(&inherited);
    }
    if (is_ready && account_become(account)) {
        /* Or its entries in /proc stay root's, and the program cannot open the annotation files. */
        prctl(PR_SET_DUMPABLE, 1);
        return;
    }
    send(far->gate, &(pid_t){-errno}, sizeof(pid_t), MSG_NOSIGNAL);
    _exit(1);
}

static _Noreturn void become_keeper(struct program *program, const struct request *request,
                                    const char *path, const char *upload_directory,
                                    struct far_ends *far)
{
    fd_cleanup(&program->keeper);
    fd_cleanup(&program->gate);
    fd_cleanup(&program->pipes[STDIN_FILENO]);
    /* With no terminal to share, leave the login's session and its hang-up behind. */
    if (request->forwards_io)
        setsid();
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    struct annotation_offer offer = annotation_files_offer(program->annotation_files);
    /* While SIGCHLD is ignored, a child leaves no status behind. */
    void (*inherited)(int) = signal(SIGCHLD, SIG_DFL);
    pid_t pid = fork();
    if (pid == 0) {
        signal(SIGCHLD, inherited);
        become_program(request, path, far);
    }
    if (pid < 0)
        _exit(1);
    int socket = fd_take(&far->keeper);
    far_ends_cleanup(far);
    for (int standard = 0; standard < 3; standard++)
        close(standard);
    keeper_run((struct keeper){
        socket, pid, {program->pipes[1], program->pipes[2]}, upload_directory, offer});
}

/* A relative path means the same with and without a working directory for the program. */
static char *program_path(const struct request *request, const char *upload_directory)
{
    const char *name = request->arguments.items[0];
    if (request->runs_upload && upload_directory)
        return path_join(upload_directory, path_base_name(name));
    if (!request->working_directory || !strchr(name, '/') || access(name, F_OK) != 0)
        return xstrdup(name);
    SCOPED(heap) char *here = getcwd(NULL, 0);
    return path_join(here ? here : "", name);
}

static struct error *fork_keeper(struct program *program, const struct request *request,
                                 const struct account *account, const char *upload_directory,
                                 const int link_fds[2])
{
    SCOPED(far_ends) struct far_ends far = {-1, -1, {-1, -1, -1}};
    if (!make_socket_pair(&program->keeper, &far.keeper) ||
        !make_socket_pair(&program->gate, &far.gate) ||
        (request->forwards_io && !make_pipes(program, &far)))
        return error_errno("cannot make pipes for the program");
    program->keeper_pid = fork();
    if (program->keeper_pid == 0) {
        close(link_fds[0]);
        close(link_fds[1]);
        if (account->name)
            change_user(program, account, &far);
        become_keeper(program, request, program_path(request, upload_directory), upload_directory,
                      &far);
    }
    if (program->keeper_pid < 0)
        return error_errno("cannot start a process");
    far_ends_cleanup(&far);
    if (read(program->gate, &program->pid, sizeof program->pid) != sizeof program->pid)
        return error_new("cannot start a process; check the limit on processes (ulimit -u)");
    if (program->pid < 0) {
        errno = -program->pid;
        program->pid = 0;
        return error_errno("cannot become %s for --run-as", account->name);
    }
    fd_set_nonblocking(program->keeper);
    return NULL;
}

struct error *program_prepare(struct program *program, const struct request *request,
                              const char *upload_directory, const int link_fds[2])
{
    const struct login *login = program->login;
    if (login && !request->run_as) {
        TRY(launcher_prepare(login, program, request, upload_directory));
        return upload_hand_over(upload_directory, login->user.uid, login->user.gid);
    }
    if (request->run_as && geteuid() != 0)
        return error_new("only root can run a program as %s; add --sudo", request->run_as);
    SCOPED(account) struct account account = {0};
    if (request->run_as)
        TRY(account_find(request->run_as, &account));
    TRY(fork_keeper(program, request, &account, upload_directory, link_fds));
    return account.name ? upload_hand_over(upload_directory, account.uid, account.gid) : NULL;
}

static struct error *explain_exec_failure(const struct request *request, struct execute_failure why)
{
    const char *name = request->arguments.items[0];
    int cause = why.cause;
    if (cause == ENOENT && !why.was_found && !strchr(name, '/') && access(name, F_OK) == 0)
        return error_new("cannot run %s: it is not on PATH; write ./%s for the file here", name,
                         name);
    if (cause == ENOENT && why.was_found)
        return error_new(
            "cannot run %s: its interpreter or dynamic loader is missing; build it for "
            "this system's C library, or link it statically",
            name);
    if (cause == ENOENT)
        return error_new("cannot run %s: no such program%s", name,
                         request->forwards_io
                             ? " on the target; check its path, or copy it there with --upload"
                             : "; check its name and path");
    if (cause == EACCES && !why.was_found && request->runs_upload)
        return error_new("cannot run %s: its user may not enter the collector's directory; name "
                         "one that all can enter with --target-install-dir",
                         name);
    if (cause == ENOEXEC)
        return error_new("cannot run %s: it is not a program for this machine's CPU; check which "
                         "compiler built it",
                         name);
    return error_new("cannot run %s: %s%s", name, strerror(cause),
                     cause == EACCES ? "; it must be an executable file (chmod +x)" : "");
}

void program_open_gate(const struct program *program)
{
    send(program->gate, "", 1, MSG_NOSIGNAL);
}

struct error *program_await_exec(struct program *program, const struct request *request)
{
    struct launch_failure failure;
    SCOPED(fd) int gate = fd_take(&program->gate);
    if (read(gate, &failure, sizeof failure) != sizeof failure)
        return NULL;
    if (failure.step == STEP_DIRECTORY)
        return error_new("cannot enter %s: %s; check --app-working-dir", request->working_directory,
                         strerror(failure.why.cause));
    return explain_exec_failure(request, failure.why);
}

void program_check(struct program *program)
{
    if (!program->pid || program->has_ended)
        return;
    ssize_t size = read(program->keeper, &program->wait_status, sizeof program->wait_status);
    if (size < 0 && errno == EAGAIN)
        return;
    if (size == sizeof program->wait_status && program->wait_status == KEEPER_GAVE_UP) {
        program->would_not_end = true;
        return;
    }
    program->has_ended = true;
    if (size != sizeof program->wait_status) /* the keeper was killed, and took the program along */
        program->wait_status = SIGKILL;
}

static void order(const struct program *program, enum keeper_order what)
{
    char byte = (char)what;
    if (program->keeper >= 0)
        send(program->keeper, &byte, 1, MSG_NOSIGNAL);
}

void program_end(struct program *program)
{
    order(program, KEEPER_END_PROGRAM);
}

void program_break_output(struct program *program, int standard)
{
    fd_cleanup(&program->pipes[standard]);
    order(program, standard == STDOUT_FILENO ? KEEPER_CLOSE_OUTPUT : KEEPER_CLOSE_ERRORS);
}

void program_let_go(struct program *program)
{
    order(program, KEEPER_LET_GO);
    program->is_let_go = true;
}

bool program_was_interrupted(const struct program *program)
{
    return program->has_ended && WIFSIGNALED(program->wait_status) &&
           WTERMSIG(program->wait_status) == SIGINT;
}

void program_describe_exit(const struct program *program, struct run_end *end)
{
    if (!program->has_ended)
        return;
    bool has_exited = WIFEXITED(program->wait_status);
    end->exit_kind = has_exited ? EXIT_CODE : EXIT_SIGNAL;
    end->exit_value =
        (uint32_t)(has_exited ? WEXITSTATUS(program->wait_status) : WTERMSIG(program->wait_status));
}

/* The launcher's keeper is no child of ours, but its socket closes when it exits. */
static void await_foreign_keeper(int keeper)
{
    SCOPED(buffer) struct buffer ignored = {0};
    shutdown(keeper, SHUT_WR);
    while (read_may_continue(fd_read_some(keeper, &ignored, sizeof(int))))
        poll(&(struct pollfd){.fd = keeper, .events = POLLIN}, 1, -1);
}

void program_cleanup(struct program *program)
{
    fd_cleanup(&program->gate);
    FOR_EACH_IN_ARRAY (fd, program->pipes)
        fd_cleanup(fd);
    if (program->pid && !program->keeper_pid && !program->is_let_go)
        await_foreign_keeper(program->keeper);
    fd_cleanup(&program->keeper);
    if (program->keeper_pid > 0 && !program->is_let_go)
        waitpid(program->keeper_pid, NULL, 0);
}
