#include "collector/ptrace_attach.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

enum { PASS_LIMIT = 64 };

struct error *ptrace_refusal(bool is_launch, int cause)
{
    int64_t scope = procfs_number("/proc/sys/kernel/yama/ptrace_scope", 0);
    if (cause != EPERM && cause != EACCES)
        return error_new("ptrace failed (%s); it needs Linux 3.4 or later", strerror(cause));
    if (scope >= 3)
        return error_new("ptrace is forbidden because kernel.yama.ptrace_scope is 3, which only a "
                         "reboot can lower");
    if (scope > is_launch && geteuid() != 0)
        return error_new("ptrace is forbidden because kernel.yama.ptrace_scope is %" PRId64
                         "; add --sudo or, as root, run: sysctl kernel.yama.ptrace_scope=%d",
                         scope, is_launch);
    return error_new("ptrace is forbidden by a seccomp filter or a security policy; start a "
                     "container with --cap-add SYS_PTRACE");
}

static struct error *explain_refusal(const struct subject *subject, uint32_t tid, int cause)
{
    bool is_launch = subject->kind == SUBJECT_LAUNCH;
    const char *what = is_launch ? "the program" : subject->description;
    uint32_t rival = tracer_of(tid);
    SCOPED(heap) char *maps = procfs_line("/proc/%u/maps", tid);
    if (rival)
        return error_new("ptrace cannot watch %s, as process %u traces it already; end that "
                         "debugger or tracer first",
                         what, rival);
    if (!is_launch && !maps && (cause == EPERM || cause == EACCES))
        return subject_refusal(subject);
    return ptrace_refusal(is_launch, cause);
}

static struct error *seize_running(struct tracer *tracer, struct task_ids ids)
{
    if (tracer_seize(tracer, ids)) {
        recorder_thread(tracer->recorder, ids, 0);
        return NULL;
    }
    int cause = errno;
    if (cause == ESRCH || !procfs_task_is_alive(ids.tid))
        return NULL;
    if (ids.pid == tracer->subject->pid)
        return explain_refusal(tracer->subject, ids.tid, cause);
    SCOPED(heap) char *name = procfs_line("/proc/%u/comm", ids.pid);
    encoder_notice(tracer->recorder->encoder, "the child process %s was not sampled, as %s",
                   name ? name : "[unknown]",
                   tracer_of(ids.tid) ? "it is traced already"
                                      : "it runs with other rights; add --sudo");
    return NULL;
}

static struct error *make_pass(struct tracer *tracer)
{
    SCOPED(vector) task_list threads = {0};
    subject_list_threads(tracer->subject, &tracer->tracees, &threads);
    FOR_EACH (ids, &threads)
        TRY(seize_running(tracer, *ids));
    return NULL;
}

struct error *ptrace_attach(struct tracer *tracer)
{
    const struct subject *subject = tracer->subject;
    if (subject->kind == SUBJECT_LAUNCH)
        return tracer_seize(tracer, (struct task_ids){subject->pid, subject->pid})
                   ? NULL
                   : explain_refusal(subject, subject->pid, errno);
    /* A seized thread stops when it creates another, so the passes soon find nothing new. */
    size_t count_before = SIZE_MAX;
    for (int pass = 0; pass < PASS_LIMIT && tracer->tracees.count != count_before; pass++) {
        count_before = tracer->tracees.count;
        TRY(make_pass(tracer));
    }
    if (!tracer->tracees.count)
        return error_new("%s has exited; attach while it runs, or have Sonde start it",
                         subject->description);
    return NULL;
}
