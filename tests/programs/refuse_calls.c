/*
 * refuse_calls NAME[,NAME...] PROGRAM [ARGS...]: runs PROGRAM with those system calls missing, as
 * in a vendor's kernel. ptrace, which no kernel lacks, is forbidden instead.
 */
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

static const struct {
    const char *name;
    unsigned number, error;
} calls[] = {
    {"memfd_create", SYS_memfd_create, ENOSYS},
    {"perf_event_open", SYS_perf_event_open, ENOSYS},
    {"process_vm_readv", SYS_process_vm_readv, ENOSYS},
    {"signalfd", SYS_signalfd4, ENOSYS},
    {"ptrace", SYS_ptrace, EPERM},
};

static int refuse(unsigned number, unsigned error)
{
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | error),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog filter = {sizeof rules / sizeof *rules, rules};
    return prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter);
}

int main(int count, char **arguments)
{
    int failed = count < 3 || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    for (size_t i = 0; !failed && i < sizeof calls / sizeof *calls; i++)
        if (strstr(arguments[1], calls[i].name))
            failed = refuse(calls[i].number, calls[i].error);
    if (!failed)
        execv(arguments[2], arguments + 2);
    perror("refuse_calls");
    return 127;
}
