/*
 * old_kernel VERSION LOG PROGRAM [ARGS...]: runs PROGRAM with perf_event_open refusing whatever
 * Linux VERSION did not know yet, and names each refused feature in the file LOG.
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <errno.h>
#include <linux/filter.h>
#include <linux/perf_event.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

static int refusal(const char *version, const struct perf_event_attr *event, unsigned long flags,
                   FILE *log)
{
    enum { FORMAT_LOST = 1 << 4 };
    /* In the order in which the kernel would come upon them. */
    const struct {
        const char *name, *since;
        int is_used, error;
    } features[] = {
        {"close_on_exec", "3.14", (flags & PERF_FLAG_FD_CLOEXEC) != 0, EINVAL},
        {"stack_dump", "3.7", event->sample_regs_user || event->sample_stack_user, E2BIG},
        {"lost_count", "6.0", (event->read_format & FORMAT_LOST) != 0, EINVAL},
        {"inherit_thread", "5.13", event->inherit_thread, EINVAL},
        {"build_id", "5.12", event->build_id, EINVAL},
        {"context_switch", "4.3", event->context_switch, EINVAL},
        {"use_clockid", "4.1", event->use_clockid, EINVAL},
        {"mmap2", "3.16", event->mmap2 || event->comm_exec, EINVAL},
        {"exclude_callchain", "3.7",
         event->exclude_callchain_kernel || event->exclude_callchain_user, EINVAL},
        {"dummy", "3.12", event->type == PERF_TYPE_SOFTWARE && event->config == PERF_COUNT_SW_DUMMY,
         ENOENT},
    };
    for (size_t i = 0; i < sizeof features / sizeof *features; i++) {
        if (features[i].is_used && strverscmp(version, features[i].since) < 0) {
            fprintf(log, "%s\n", features[i].name);
            fflush(log);
            return features[i].error;
        }
    }
    return 0;
}

static void answer_call(int listener, const char *version, FILE *log)
{
    struct seccomp_notif call = {0};
    if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &call) != 0)
        return;
    struct perf_event_attr event = {0};
    struct iovec here = {&event, PERF_ATTR_SIZE_VER3};
    struct iovec there = {(void *)call.data.args[0], PERF_ATTR_SIZE_VER3};
    int error = process_vm_readv((pid_t)call.pid, &here, 1, &there, 1, 0) < 0
                    ? EFAULT
                    : refusal(version, &event, call.data.args[4], log);
    struct seccomp_notif_resp answer = {
        .id = call.id, .error = -error, .flags = error ? 0 : SECCOMP_USER_NOTIF_FLAG_CONTINUE};
    ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &answer);
}

static void exit_as_child(int unused)
{
    int status = unused;
    if (waitpid(-1, &status, WNOHANG) > 0)
        _exit(WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status));
}

static int listen_to_calls(void)
{
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_perf_event_open, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog filter = {sizeof rules / sizeof *rules, rules};
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    return (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_NEW_LISTENER,
                        &filter);
}

int main(int count, char **arguments)
{
    FILE *log = count > 3 ? fopen(arguments[2], "ae") : NULL;
    int listener = log ? listen_to_calls() : -1;
    signal(SIGCHLD, exit_as_child);
    pid_t child = listener < 0 ? -1 : fork();
    if (child == 0)
        execv(arguments[3], arguments + 3);
    if (child <= 0) {
        perror("old_kernel");
        return 127;
    }
    for (;;)
        answer_call(listener, arguments[1], log);
}
