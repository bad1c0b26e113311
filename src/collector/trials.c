#include "collector/trials.h"

#include "base/io.h"
#include "collector/perf_event.h"
#include "collector/procfs.h"
#include "collector/ptrace_abi.h"
#include "collector/ptrace_attach.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>

enum { CAP_IPC_LOCK = 14, CAP_SYS_PTRACE = 19, CAP_SYS_ADMIN = 21, CAP_SYSLOG = 34 };
enum { CAP_PERFMON = 38 };

static const struct perf_attributes clock_event = {.type = PERF_TYPE_SOFTWARE,
                                                   .config = PERF_CPU_CLOCK,
                                                   .sample_period = NS_PER_MS,
                                                   .flags = PERF_DISABLED};

static bool has_capability(unsigned number)
{
    SCOPED(heap) char *mask = procfs_field("/proc/self/status", "CapEff");
    return mask && strtoull(mask, NULL, 16) >> number & 1;
}

char *trial_capabilities(void)
{
    static const struct {
        unsigned number;
        const char *name;
    } known[] = {{CAP_PERFMON, "CAP_PERFMON"},
                 {CAP_SYS_ADMIN, "CAP_SYS_ADMIN"},
                 {CAP_SYS_PTRACE, "CAP_SYS_PTRACE"},
                 {CAP_SYSLOG, "CAP_SYSLOG"},
                 {CAP_IPC_LOCK, "CAP_IPC_LOCK"}};
    SCOPED(string_list) string_list names = {0};
    FOR_EACH_IN_ARRAY (capability, known)
        if (has_capability(capability->number))
            string_list_add(&names, capability->name);
    return names.count ? string_list_join(&names, " ") : xstrdup("none");
}

/* Asks for nothing that an old kernel lacks. */
static int open_event(struct perf_attributes attributes, bool is_user_only, struct perf_place place)
{
    struct perf_limits limits = {.missing_flags = PERF_USE_CLOCK_ID, .is_user_only = is_user_only};
    return perf_event_open(&limits, attributes, place);
}

struct error *trial_perf_events(void)
{
    return perf_is_out_of_reach(true) ? perf_event_error(2) : NULL;
}

struct error *trial_whole_system(void)
{
    SCOPED(vector) u32_vector cpus = {0};
    procfs_online_cpus(&cpus);
    struct perf_place everyone = {-1, cpus.count ? (int)cpus.items[0] : 0, 0};
    SCOPED(fd) int fd = open_event(clock_event, true, everyone);
    return fd < 0 ? perf_event_error(0) : trial_perf_events();
}

struct error *trial_kernel_samples(void)
{
    SCOPED(fd) int fd = open_event(clock_event, false, (struct perf_place){0, -1, 0});
    return fd < 0 ? perf_event_error(1) : NULL;
}

struct error *trial_kernel_names(void)
{
    SCOPED(fd) int fd = open("/proc/kallsyms", O_RDONLY | O_CLOEXEC);
    if (fd < 0 && errno == ENOENT)
        return error_new("there is no /proc/kallsyms; build the kernel with CONFIG_KALLSYMS=y");
    if (fd < 0)
        return error_errno("only root, or another security policy, can read /proc/kallsyms");
    /* Per-CPU variables may come first, and their addresses start from zero. */
    SCOPED(buffer) struct buffer start = {0};
    fd_read_some(fd, &start, 4096);
    for (const char *line = buffer_text(&start); line; line = strchr(line + 1, '\n'))
        if (strtoull(line, NULL, 16))
            return NULL;
    if (procfs_number("/proc/sys/kernel/kptr_restrict", 0) >= 2)
        return error_new("kernel.kptr_restrict is 2, which hides the kernel's addresses even from "
                         "root; as root, run: sysctl kernel.kptr_restrict=0");
    return error_new("the kernel hides its addresses from users without CAP_SYSLOG; add --sudo or, "
                     "as root, run: sysctl kernel.kptr_restrict=0 kernel.perf_event_paranoid=1");
}

struct error *trial_counters(void)
{
    struct perf_attributes cycles = {.type = PERF_TYPE_HARDWARE,
                                     .read_format = PERF_FORMAT_TIME_RUNNING};
    SCOPED(fd) int fd = open_event(cycles, true, (struct perf_place){0, -1, 0});
    if (fd < 0 && errno == EOPNOTSUPP) /* Cortex-A9 and its like cannot leave out the kernel */
        fd = open_event(cycles, false, (struct perf_place){0, -1, 0});

    if (fd < 0 && (errno == ENOENT || errno == ENODEV || errno == EOPNOTSUPP))
        return error_new("the kernel offers no cycle counter; a virtual machine needs a virtual "
                         "PMU, and a board its PMU's driver (CONFIG_HW_PERF_EVENTS=y on Arm) and "
                         "device tree node");
    if (fd < 0)
        return perf_event_error(2);
    struct {
        uint64_t count, running_ns;
    } reading = {0};
    for (int attempt = 0; attempt < 10000 && !reading.count; attempt++)
        if (read(fd, &reading, sizeof reading) != sizeof reading)
            break;
    /* One that has not run proves nothing: we may be on another kind of core. */
    return reading.count || !reading.running_ns
               ? NULL
               : error_new("the cycle counter opens but stays at zero; the hypervisor or the "
                           "secure firmware must allow the PMU");
}

struct error *trial_other_users(void)
{
    if (has_capability(CAP_SYS_PTRACE))
        return NULL;
    return error_new("looking into another user's process needs CAP_SYS_PTRACE; %s",
                     geteuid() ? "add --sudo" : "start a container with --cap-add SYS_PTRACE");
}

/* Returns 0 or an errno. The child waits for our end of the pipe, so it cannot outlive us. */
static int seize_child(void)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return errno;
    SCOPED(fd) int read_end = ends[0], write_end = ends[1];
    pid_t child = fork();
    if (child == 0) {
        fd_cleanup(&write_end);
        _exit(read(read_end, &(char){0}, 1) != 0);
    }
    if (child < 0)
        return errno;
    int cause = trace(TRACE_SEIZE, (uint32_t)child, 0, 0) ? 0 : errno;
    kill(child, SIGKILL);
    waitpid(child, NULL, 0);
    return cause;
}

struct error *trial_ptrace(bool of_child)
{
    int cause = seize_child();
    if (!cause && !of_child && procfs_number("/proc/sys/kernel/yama/ptrace_scope", 0) > 0 &&
        !has_capability(CAP_SYS_PTRACE))
        cause = EPERM;
    return cause ? ptrace_refusal(of_child, cause) : NULL;
}
