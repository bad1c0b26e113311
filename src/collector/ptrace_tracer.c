#include "collector/ptrace_tracer.h"

#include "base/io.h"
#include "collector/ptrace_abi.h"

#include <errno.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <sys/xattr.h>

/* A storm of signals must not keep the collector from its link. */
enum { STOPS_AT_ONCE = 256 };

#define DETACH_PATIENCE_NS (2 * NS_PER_SECOND)

static uint32_t status_number(uint32_t tid, const char *key)
{
    SCOPED(heap) char *path = xasprintf("/proc/%u/status", tid);
    SCOPED(heap) char *text = procfs_field(path, key);
    return text ? (uint32_t)strtoul(text, NULL, 10) : 0;
}

uint32_t tracer_of(uint32_t tid)
{
    return status_number(tid, "TracerPid");
}

void tracer_open(struct tracer *tracer)
{
    /* While SIGCHLD is ignored, the kernel does not send it. */
    signal(SIGCHLD, SIG_DFL);
    sigset_t blocked;
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGCHLD);
    tracer->wake_fd = signalfd(-1, &blocked, SFD_CLOEXEC | SFD_NONBLOCK);
    /* Ctrl-Z must not stop us: the program gets its own signal only once we pass it on. */
    static const int job_control[] = {SIGTSTP, SIGTTIN, SIGTTOU};
    FOR_EACH_IN_ARRAY (signal_number, job_control)
        sigaddset(&blocked, *signal_number);
    sigprocmask(SIG_BLOCK, &blocked, &tracer->old_mask);
}

static struct tracee *add(struct tracer *tracer, struct task_ids ids)
{
    struct tracee *tracee = xcalloc(1, sizeof *tracee);
    tracee->ids = ids;
    tracee->active_at_ns = monotonic_ns();
    map_put_pointer(&tracer->tracees, ids.tid, tracee);
    return tracee;
}

static void forget(struct tracer *tracer, uint32_t tid)
{
    SCOPED(heap) struct tracee *tracee = map_get_pointer(&tracer->tracees, tid);
    if (tracee && !tracer->is_letting_go)
        recorder_exit(tracer->recorder, tracee->ids, monotonic_ns());
    map_put(&tracer->tracees, tid, 0);
}

bool tracer_seize(struct tracer *tracer, struct task_ids ids)
{
    uintptr_t options = 1 << TRACE_EVENT_CLONE | 1 << TRACE_EVENT_EXEC | 1 << TRACE_EVENT_EXIT;
    if (!tracer->subject->skips_children)
        options |= 1 << TRACE_EVENT_FORK | 1 << TRACE_EVENT_VFORK;
    if (!trace(TRACE_SEIZE, ids.tid, 0, options)) {
        int cause = errno;
        bool is_ours = tracer_of(ids.tid) == (uint32_t)getpid();
        errno = cause;
        if (!is_ours)
            return false;
    }
    add(tracer, ids)->awaits_exec = tracer->subject->kind == SUBJECT_LAUNCH;
    return true;
}

/* A newborn's first stop and its creator's report come in either order. NULL if not wanted. */
static struct tracee *find_or_adopt(struct tracer *tracer, uint32_t tid,
                                    const struct tracee *creator)
{
    struct tracee *known = map_get_pointer(&tracer->tracees, tid);
    if (known)
        return known;
    struct task_ids ids = {status_number(tid, "Tgid"), tid};
    /* By the time of the report, it may have come and gone. */
    if (!ids.pid || !recorder_follows(tracer->recorder, ids.pid) ||
        (creator && tracer_of(tid) != (uint32_t)getpid()))
        return NULL;
    if (!creator)
        creator = map_get_pointer(&tracer->tracees,
                                  ids.pid == tid ? status_number(tid, "PPid") : ids.pid);
    if (creator)
        recorder_fork(tracer->recorder, ids, creator->ids, monotonic_ns());
    else
        recorder_thread(tracer->recorder, ids, monotonic_ns());
    return add(tracer, ids);
}

static void expect_newborn(struct tracer *tracer, uint32_t tid)
{
    if (!map_get(&tracer->tracees, tid) && tracer_of(tid) == (uint32_t)getpid())
        add(tracer, (struct task_ids){.tid = tid});
}

static uint32_t event_message(uint32_t tid)
{
    unsigned long message = 0;
    trace(TRACE_GET_EVENT_MESSAGE, tid, 0, (uintptr_t)&message);
    return (uint32_t)message;
}

/* A thread that calls exec takes over the main thread's id, and neither reports an exit. */
static void take_over_id(struct tracer *tracer, uint32_t pid)
{
    uint32_t former_tid = event_message(pid);
    struct tracee *tracee = map_get_pointer(&tracer->tracees, former_tid);
    if (!tracee || former_tid == pid)
        return;
    free(map_get_pointer(&tracer->tracees, pid));
    map_put(&tracer->tracees, former_tid, 0);
    map_put_pointer(&tracer->tracees, pid, tracee);
    if (!tracer->is_letting_go)
        recorder_exit(tracer->recorder, tracee->ids, monotonic_ns());
    tracee->ids.tid = pid;
}

static void check_privileges(struct encoder *encoder, uint32_t pid, const char *name)
{
    if (geteuid() == 0)
        return;
    SCOPED(heap) char *path = xasprintf("/proc/%u/exe", pid);
    struct stat file;
    if (stat(path, &file) != 0) {
        if (errno == EACCES)
            encoder_notice(encoder,
                           "%s is unreadable, so its samples have no names or stacks; add --sudo",
                           name);
    } else if ((file.st_mode & S_ISUID && file.st_uid != geteuid()) ||
               (file.st_mode & S_ISGID && file.st_gid != getegid()) ||
               getxattr(path, "security.capability", NULL, 0) > 0) {
        encoder_notice(encoder,
                       "%s ran without its privileges: under ptrace, the kernel ignores setuid, "
                       "setgid and file capabilities; add --sudo",
                       name);
    }
}

static void record_exec(struct tracer *tracer, struct tracee *tracee)
{
    struct recorder *recorder = tracer->recorder;
    struct thread_state state;
    if (!usage_read_state(tracee->ids, &state))
        return;
    tracee->awaits_exec = false;
    recorder_exec(recorder, tracee->ids, state.name, monotonic_ns());
    struct thread *thread = recorder_thread(recorder, tracee->ids, monotonic_ns());
    /* At this stop the kernel has loaded it. Its file is opened now, before it can vanish. */
    thread->process->is_loading = false;
    recorder_read_maps(recorder, thread);
    check_privileges(recorder->encoder, tracee->ids.pid, state.name);
}

static void answer_stop(struct tracer *tracer, uint32_t tid, int status)
{
    enum trace_event event = (enum trace_event)(status >> 16);
    bool is_birth = event >= TRACE_EVENT_FORK && event <= TRACE_EVENT_CLONE;
    uintptr_t passed_signal = event == TRACE_EVENT_SIGNAL ? (uintptr_t)WSTOPSIG(status) : 0;
    if (event == TRACE_EVENT_EXEC)
        take_over_id(tracer, tid);
    /* Whoever waits for all to be detached must wait for the newborn too. */
    if (is_birth && tracer->is_letting_go)
        expect_newborn(tracer, event_message(tid));
    struct tracee *tracee = tracer->is_letting_go ? NULL : find_or_adopt(tracer, tid, NULL);
    if (tracee)
        tracer->on_stop(tracer->context, tracee,
                        event == TRACE_EVENT_EXEC || event == TRACE_EVENT_EXIT);
    /* A main thread that exits first could never be detached later, and would hide the status. */
    if (!tracee || event == TRACE_EVENT_EXIT) {
        /* This fails if it was killed meanwhile, and then it reports once more. */
        if (trace(TRACE_DETACH, tid, 0, passed_signal))
            forget(tracer, tid);
        return;
    }
    if (event == TRACE_EVENT_EXEC)
        record_exec(tracer, tracee);
    else if (is_birth)
        find_or_adopt(tracer, event_message(tid), tracee);
    bool is_job_stop = event == TRACE_EVENT_STOP && WSTOPSIG(status) != SIGTRAP;
    trace(is_job_stop ? TRACE_LISTEN : TRACE_CONTINUE, tid, 0, passed_signal);
}

bool tracer_serve(struct tracer *tracer)
{
    struct signalfd_siginfo wake;
    while (tracer->wake_fd >= 0 && read(tracer->wake_fd, &wake, sizeof wake) > 0)
        continue;
    for (int count = 0; count < STOPS_AT_ONCE; count++) {
        int status;
        pid_t tid = waitpid(-1, &status, WNOHANG | __WALL);
        if (tid <= 0)
            return false;
        if (WIFSTOPPED(status))
            answer_stop(tracer, (uint32_t)tid, status);
        else
            forget(tracer, (uint32_t)tid);
    }
    return true;
}

void tracer_detach_all(struct tracer *tracer)
{
    tracer->is_letting_go = true;
    FOR_EACH_ENTRY (entry, &tracer->tracees)
        trace(TRACE_INTERRUPT, (uint32_t)entry->key, 0, 0);
    uint64_t start_ns = monotonic_ns();
    while ((tracer_serve(tracer) || tracer->tracees.count) &&
           monotonic_ns() - start_ns < DETACH_PATIENCE_NS)
        sleep_ns(NS_PER_MS);
}

void tracer_cleanup(struct tracer *tracer)
{
    FOR_EACH_ENTRY (entry, &tracer->tracees)
        free(map_entry_pointer(entry));
    map_cleanup(&tracer->tracees);
    fd_cleanup(&tracer->wake_fd);
    sigprocmask(SIG_SETMASK, &tracer->old_mask, NULL);
}
