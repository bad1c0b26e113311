#include "collector/perf_event.h"

#include "collector/procfs.h"
#include "collector/registers.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* Newest first: a kernel that lacks one lacks all before it. */
static const struct perf_limits optional_features[] = {
    {.missing_formats = PERF_FORMAT_LOST},          /* 6.0 */
    {.missing_flags = PERF_BUILD_ID},               /* 5.12 */
    {.missing_flags = PERF_USE_CLOCK_ID},           /* 4.1 */
    {.missing_flags = PERF_MMAP2 | PERF_COMM_EXEC}, /* 3.16 */
    {.has_no_dummy = true},                         /* 3.12 */
};

int perf_event_open_member(const struct perf_limits *limits, struct perf_attributes attributes,
                           struct perf_place place, int leader_fd)
{
    bool is_software = attributes.type == PERF_TYPE_SOFTWARE;
    attributes.size = sizeof attributes;
    attributes.flags |= PERF_USE_CLOCK_ID;
    /* Some PMUs refuse to leave out any mode. */
    if (is_software || limits->is_user_only || attributes.flags & PERF_EXCLUDE_KERNEL)
        attributes.flags |= PERF_EXCLUDE_HYPERVISOR;
    attributes.flags &= ~limits->missing_flags;
    attributes.read_format &= ~limits->missing_formats;
    attributes.clock_id = attributes.flags & PERF_USE_CLOCK_ID ? CLOCK_MONOTONIC : 0;
    /* Newer kernels refuse a request for their call chain even if they are never sampled. */
    if (limits->is_user_only)
        attributes.flags |= PERF_EXCLUDE_KERNEL | PERF_EXCLUDE_KERNEL_CHAIN;
    /* A clock that only counts serves as well. */
    if (limits->has_no_dummy && is_software && attributes.config == PERF_DUMMY)
        attributes.config = PERF_CPU_CLOCK;
    int fd = (int)syscall(SYS_perf_event_open, &attributes, place.pid, place.cpu, leader_fd,
                          place.flags);
    if (fd >= 0)
        fcntl(fd, F_SETFD, FD_CLOEXEC);
    return fd;
}

int perf_event_open(const struct perf_limits *limits, struct perf_attributes attributes,
                    struct perf_place place)
{
    return perf_event_open_member(limits, attributes, place, -1);
}

struct error *perf_limits_probe(struct perf_limits *limits, struct perf_attributes attributes,
                                int cpu)
{
    attributes.flags |= PERF_DISABLED;
    for (size_t dropped = 0;;) {
        SCOPED(fd) int fd = perf_event_open(limits, attributes, (struct perf_place){0, cpu, 0});
        if (fd >= 0)
            return NULL;
        if ((errno == EACCES || errno == EPERM) && !limits->is_user_only) {
            limits->is_user_only = true;
        } else if ((errno == EINVAL || errno == E2BIG || errno == ENOENT) &&
                   dropped < COUNT_OF(optional_features)) {
            const struct perf_limits *feature = &optional_features[dropped++];
            limits->missing_flags |= feature->missing_flags;
            limits->missing_formats |= feature->missing_formats;
            limits->has_no_dummy |= feature->has_no_dummy;
        } else {
            return perf_event_error(2);
        }
    }
}

bool perf_is_out_of_reach(bool with_stacks)
{
    struct perf_limits oldest = {.missing_flags = PERF_USE_CLOCK_ID, .is_user_only = true};
    struct perf_attributes clock = {.type = PERF_TYPE_SOFTWARE,
                                    .config = PERF_CPU_CLOCK,
                                    .sample_period = 1000000,
                                    .flags = PERF_DISABLED};
    if (with_stacks) {
        clock.sample_type = PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
        clock.sample_regs_user = perf_register_mask();
        clock.sample_stack_user = 64;
    }
    SCOPED(fd) int fd = perf_event_open(&oldest, clock, (struct perf_place){0, -1, 0});
    return fd < 0 && errno != EMFILE && errno != ENFILE && errno != ENOMEM;
}

struct error *perf_event_error(int needed_paranoia)
{
    int cause = errno;
    int64_t paranoia = procfs_number("/proc/sys/kernel/perf_event_paranoid", INT64_MIN);
    SCOPED(heap) char *seccomp = procfs_field("/proc/self/status", "Seccomp");
    bool is_filtered = seccomp && !text_equal(seccomp, "0");
    bool is_refusal = cause == EACCES || cause == EPERM;
    /* Android has no sudo, and its shell may change the sysctl only through a property. */
    if (is_refusal && geteuid() != 0 && access("/system/bin/setprop", F_OK) == 0)
        return error_new("Android forbids perf_event_open to this user; run: %s",
                         needed_paranoia && paranoia > needed_paranoia
                             ? "adb shell setprop security.perf_harden 0"
                             : "adb root");
    if (cause == EACCES && paranoia > needed_paranoia && geteuid() != 0)
        return error_new(
            "perf_event_open is forbidden because kernel.perf_event_paranoid is %" PRId64
            "; add --sudo or, as root, run: sysctl kernel.perf_event_paranoid=%d",
            paranoia, needed_paranoia);
    /* A filter may feign a missing call, but a kernel that really lacks it has no sysctl. */
    if (is_filtered && (is_refusal || (cause == ENOSYS && paranoia != INT64_MIN)))
        return error_new("perf_event_open is forbidden by a seccomp filter, as in a default "
                         "container; start the container with --cap-add PERFMON");
    if (is_refusal)
        return error_new("perf_event_open is forbidden (%s) although kernel.perf_event_paranoid is "
                         "%" PRId64
                         "; it needs root or CAP_PERFMON, and a security policy that allows it",
                         strerror(cause), paranoia);
    if (cause == ENOSYS)
        return error_new("this kernel has no perf_event_open; build it with CONFIG_PERF_EVENTS=y");
    if (cause == EMFILE)
        return error_new(
            "there are too many threads and CPUs for the limit on open files; raise it "
            "(ulimit -Hn), or choose CPUs with --cpu-mask");
    return error_new("perf_event_open failed (%s); it needs Linux 3.7 or later with user stack "
                     "dumps for this CPU (CONFIG_HAVE_PERF_USER_STACK_DUMP)",
                     strerror(cause));
}
