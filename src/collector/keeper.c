#include "collector/keeper.h"

#include "base/hash.h"
#include "base/io.h"
#include "collector/procfs.h"

#include <poll.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define INTERRUPT_PATIENCE_NS (2 * NS_PER_SECOND)
#define TERM_PATIENCE_NS (2 * NS_PER_SECOND)
#define KILL_PATIENCE_NS NS_PER_SECOND

static volatile sig_atomic_t was_interrupted;

/* The keeper adopts orphans, so its descendants are exactly what the program started. */
static void signal_descendants(const struct keeper *keeper, int signal_number)
{
    SCOPED(vector) u32_vector pids = {0};
    SCOPED(map) struct map parents = {0};
    procfs_list_ids("/proc", &pids);
    FOR_EACH (pid, &pids) {
        struct task_status status;
        if (procfs_task_status(*pid, &status))
            map_put(&parents, *pid, status.parent_pid);
    }
    if (keeper->program)
        kill(keeper->program, signal_number);
    FOR_EACH (pid, &pids) {
        uint64_t ancestor = map_get(&parents, *pid);
        for (size_t depth = 0; ancestor && ancestor != (uint64_t)getpid() && depth < pids.count;
             depth++)
            ancestor = map_get(&parents, ancestor);
        if (ancestor == (uint64_t)getpid() && (pid_t)*pid != keeper->program)
            kill((pid_t)*pid, signal_number);
    }
}

/* Returns whether any child is left. */
static bool reap(struct keeper *keeper)
{
    int status;
    pid_t pid;
    while ((pid = waitpid(-1, &status, WNOHANG)) > 0) {
        if (pid == keeper->program) {
            send(keeper->socket, &status, sizeof status, MSG_NOSIGNAL);
            keeper->program = 0;
        }
    }
    return pid == 0;
}

/* A terminal's Ctrl-C has reached the program too, and TERM would cut its handler short. */
static void wait_for_own_shutdown(struct keeper *keeper)
{
    uint64_t start_ns = monotonic_ns();
    while (was_interrupted && reap(keeper) && keeper->program &&
           monotonic_ns() - start_ns < INTERRUPT_PATIENCE_NS)
        sleep_ns(5 * NS_PER_MS);
}

static void end_program(struct keeper *keeper)
{
    wait_for_own_shutdown(keeper);
    uint64_t start_ns = monotonic_ns();
    signal_descendants(keeper, SIGTERM);
    signal_descendants(keeper, SIGCONT);
    for (uint64_t waited = 0; reap(keeper) && waited < TERM_PATIENCE_NS + KILL_PATIENCE_NS;
         waited = monotonic_ns() - start_ns) {
        if (waited >= TERM_PATIENCE_NS)
            signal_descendants(keeper, SIGKILL);
        sleep_ns(5 * NS_PER_MS);
    }
    if (keeper->program)
        send(keeper->socket, &(int){KEEPER_GAVE_UP}, sizeof(int), MSG_NOSIGNAL);
}

static void drain_outputs(struct keeper *keeper)
{
    SCOPED(buffer) struct buffer discarded = {0};
    FOR_EACH_IN_ARRAY (output, keeper->outputs) {
        discarded.size = 0;
        if (*output >= 0 && !read_may_continue(fd_read_some(*output, &discarded, 64 << 10)))
            fd_cleanup(output);
    }
}

static void note_signal(int signal_number)
{
    if (signal_number == SIGINT)
        was_interrupted = true;
}

/* SIGCHLD is let through only inside ppoll, so that none is missed. */
static sigset_t catch_children(void)
{
    static const int ignored[] = {SIGQUIT, SIGHUP, SIGTERM, SIGPIPE};
    FOR_EACH_IN_ARRAY (signal_number, ignored)
        signal(*signal_number, SIG_IGN);
    sigset_t child, waiting;
    sigemptyset(&child);
    sigaddset(&child, SIGCHLD);
    sigprocmask(SIG_BLOCK, &child, &waiting);
    sigdelset(&waiting, SIGCHLD);
    struct sigaction action = {.sa_handler = note_signal, .sa_flags = SA_RESTART};
    sigaction(SIGCHLD, &action, NULL);
    sigaction(SIGINT, &action, NULL);
    return waiting;
}

void keeper_run(struct keeper keeper)
{
    sigset_t waiting = catch_children();
    bool is_let_go = false;
    for (bool holds_on = true; holds_on;) {
        reap(&keeper);
        struct pollfd wait = {.fd = keeper.socket, .events = POLLIN};
        if (ppoll(&wait, 1, NULL, &waiting) <= 0)
            continue;
        char order = 0;
        ssize_t size = read(keeper.socket, &order, 1);
        if (order == KEEPER_CLOSE_OUTPUT || order == KEEPER_CLOSE_ERRORS)
            fd_cleanup(&keeper.outputs[order == KEEPER_CLOSE_ERRORS]);
        else if (order != KEEPER_LET_GO)
            end_program(&keeper);
        is_let_go = order == KEEPER_LET_GO;
        holds_on = size == 1 && !is_let_go;
    }
    while (reap(&keeper) && (keeper.program || keeper.outputs[0] >= 0 || keeper.outputs[1] >= 0)) {
        struct pollfd waits[] = {{.fd = keeper.outputs[0], .events = POLLIN},
                                 {.fd = keeper.outputs[1], .events = POLLIN}};
        if (ppoll(waits, COUNT_OF(waits), NULL, &waiting) > 0)
            drain_outputs(&keeper);
    }
    if (keeper.upload_directory)
        tree_remove(keeper.upload_directory);
    if (keeper.offer.link)
        unlink(keeper.offer.link);
    while (keeper.offer.needs_lingering && is_let_go && reap(&keeper))
        ppoll(NULL, 0, NULL, &waiting);
    _exit(0);
}
