#include "collector/launcher.h"

#include "base/io.h"
#include "collector/annotation_files.h"
#include "collector/process_search.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { KEEPER_AT, GATE_AT, PIPES_AT, ALL_FD_COUNT = PIPES_AT + 3 };
enum { SUDO_CHECK_INTERVAL_MS = 50, STATUS_CANNOT_RUN = 127 };

/* Uploaded libraries change it. */
#define LIBRARY_PATH "LD_LIBRARY_PATH"

static size_t count_fds(const struct request *request)
{
    return request->forwards_io ? ALL_FD_COUNT : PIPES_AT;
}

struct error *launcher_prepare(const struct login *login, struct program *program,
                               const struct request *request, const char *upload_directory)
{
    SCOPED(buffer) struct buffer order = {0};
    buffer_string(&order, upload_directory);
    buffer_string(&order, getenv(LIBRARY_PATH));
    request_encode(&order, request);
    SCOPED(parcel) struct parcel answer = {0};
    const struct annotation_files *files = program->annotation_files;
    if (!parcel_send(login->launcher, buffer_bytes(&order), files->fds, files->count) ||
        !parcel_receive(login->launcher, &answer))
        return error_new("cannot start the program: the login's collector has ended");
    if (answer.fd_count != count_fds(request))
        return error_new("%s", buffer_text(&answer.body));
    struct reader body = reader_of(buffer_bytes(&answer.body));
    program->pid = (pid_t)reader_varint32(&body);
    program->keeper = fd_take(&answer.fds[KEEPER_AT]);
    program->gate = fd_take(&answer.fds[GATE_AT]);
    for (size_t at = PIPES_AT; at < answer.fd_count; at++)
        program->pipes[at - PIPES_AT] = fd_take(&answer.fds[at]);
    return NULL;
}

static struct error *carry_out(int root, struct reader *order, const struct annotation_files *files)
{
    SCOPED(heap) char *upload_directory = reader_string(order);
    SCOPED(heap) char *library_path = reader_string(order);
    SCOPED(request) struct request request = {0};
    TRY(request_decode(order, &request));
    if (*library_path)
        setenv(LIBRARY_PATH, library_path, true);
    SCOPED(program) struct program program = NO_PROGRAM;
    program.annotation_files = files;
    TRY(program_prepare(&program, &request, *upload_directory ? upload_directory : NULL,
                        (int[]){root, -1}));
    /* From here on the keeper answers to root, and Ctrl-C is for the host to interpret. */
    program.is_let_go = true;
    signal(SIGINT, SIG_IGN);
    signal(SIGQUIT, SIG_IGN);
    SCOPED(buffer) struct buffer body = {0};
    buffer_varint(&body, (uint64_t)program.pid);
    const int fds[] = {program.keeper, program.gate, program.pipes[0], program.pipes[1],
                       program.pipes[2]};
    parcel_send(root, buffer_bytes(&body), fds, count_fds(&request));
    return NULL;
}

static void serve_root(int root)
{
    SCOPED(parcel) struct parcel order = {0};
    if (!login_greet(root) || !parcel_receive(root, &order))
        return;
    struct reader body = reader_of(buffer_bytes(&order.body));
    struct annotation_files files = {.count = order.fd_count};
    memcpy(files.fds, order.fds, sizeof files.fds);
    SCOPED(error) struct error *error = carry_out(root, &body, &files);
    if (error)
        parcel_send(root, bytes_of_text(error->message), NULL, 0);
}

/* -1 if sudo ends first. */
static int await_root(int listener, pid_t sudo)
{
    for (siginfo_t end = {0};
         waitid(P_PID, (id_t)sudo, &end, WEXITED | WNOHANG | WNOWAIT) == 0 && !end.si_pid;) {
        poll(&(struct pollfd){.fd = listener, .events = POLLIN}, 1, SUDO_CHECK_INTERVAL_MS);
        SCOPED(fd) int peer = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
        if (peer >= 0 && parcel_peer(peer).uid == 0)
            return fd_take(&peer);
    }
    return -1;
}

/* Or the host would not see the link end with root's collector. */
static void give_up(const int standard[3])
{
    SCOPED(fd) int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
    for (int i = 0; i < 3; i++) {
        if (standard[i] <= STDERR_FILENO)
            dup2(nothing, standard[i]);
        else
            close(standard[i]);
    }
}

static _Noreturn void become_sudo(const int standard[3], char **command)
{
    for (int i = 0; i < 3; i++) {
        if (standard[i] == i)
            continue;
        dup2(standard[i], i);
        fcntl(standard[i], F_SETFD, FD_CLOEXEC);
    }
    /* The host reads its messages. */
    setenv("LC_ALL", "C", true);
    execvp(command[0], command);
    /* A directory on PATH that may not be searched gives EACCES. */
    bool is_missing = errno == ENOENT || (errno == EACCES && !strchr(command[0], '/'));
    dprintf(STDERR_FILENO, "%s: %s\n", command[0],
            is_missing ? "no such program" : strerror(errno));
    _exit(STATUS_CANNOT_RUN);
}

int launcher_run(const char *name, const int standard[3], char **command)
{
    prctl(PR_SET_NAME, COLLECTOR_NAME);
    SCOPED(fd) int listener = parcel_listen(name);
    pid_t sudo = listener < 0 ? -1 : fork();
    if (sudo < 0) {
        dprintf(standard[STDERR_FILENO], "cannot start %s: %s\n", command[0], strerror(errno));
        return 1;
    }
    if (sudo == 0)
        become_sudo(standard, command);
    give_up(standard);
    SCOPED(fd) int root = await_root(listener, sudo);
    fd_cleanup(&listener);
    if (root >= 0)
        serve_root(root);
    int status = 0;
    waitpid(sudo, &status, 0);
    return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}
