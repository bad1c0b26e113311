#include "collector/inspection.h"

#include "base/io.h"
#include "base/version.h"
#include "collector/machine.h"
#include "collector/procfs.h"
#include "collector/registers.h"
#include "collector/trials.h"

#include <inttypes.h>
#include <sys/resource.h>
#include <sys/utsname.h>
#include <unistd.h>

static void put(struct buffer *out, enum finding_kind kind, const char *name, const char *text)
{
    if (!text)
        return;
    buffer_varint(out, kind);
    buffer_string(out, name);
    buffer_string(out, text);
}

static void put_number(struct buffer *out, const char *name, uint64_t number)
{
    SCOPED(heap) char *text = xasprintf("%" PRIu64, number);
    put(out, FINDING_NUMBER, name, text);
}

static void put_limit(struct buffer *out, const char *name, rlim_t limit)
{
    if (limit == RLIM_INFINITY)
        put(out, FINDING_TEXT, name, "unlimited");
    else
        put_number(out, name, limit);
}

static void describe_machine(struct buffer *out)
{
    struct utsname system = {0};
    uname(&system);
    SCOPED(vector) u32_vector cpus = {0};
    procfs_online_cpus(&cpus);
    SCOPED(heap) char *model = machine_cpu_model();
    put(out, FINDING_TEXT, "hostname", system.nodename);
    put(out, FINDING_TEXT, "arch", native_arch()->name);
    put(out, FINDING_TEXT, "kernel", system.release);
    put(out, FINDING_TEXT, "cpu_model", model);
    put_number(out, "cpu_count", cpus.count);
    put_number(out, "memory_bytes", procfs_memory_size());
    put(out, FINDING_TEXT, "collector_version", SONDE_VERSION);
}

static void describe_rights(struct buffer *out)
{
    static const char *const sysctls[] = {"perf_event_paranoid", "kptr_restrict",
                                          "yama/ptrace_scope", "perf_event_mlock_kb",
                                          "perf_event_max_sample_rate"};
    put_number(out, "uid", geteuid());
    FOR_EACH_IN_ARRAY (sysctl, sysctls) {
        SCOPED(heap) char *value = procfs_line("/proc/sys/kernel/%s", *sysctl);
        put(out, FINDING_NUMBER, path_base_name(*sysctl), value);
    }
    SCOPED(heap) char *seccomp = procfs_field("/proc/self/status", "Seccomp");
    SCOPED(heap) char *capabilities = trial_capabilities();
    put(out, FINDING_NUMBER, "seccomp", seccomp);
    put(out, FINDING_TEXT, "capabilities", capabilities);
    /* A run raises its soft limits as far as these. */
    struct rlimit limit;
    if (getrlimit(RLIMIT_MEMLOCK, &limit) == 0)
        put_limit(out, "locked_memory_bytes", limit.rlim_max);
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        put_limit(out, "open_files", limit.rlim_max);
}

static void put_verdict(struct buffer *out, const char *name, const struct error *obstacle)
{
    put(out, obstacle ? FINDING_NO : FINDING_YES, name, obstacle ? obstacle->message : "");
}

static void put_trial(struct buffer *out, const char *name, struct error *outcome)
{
    SCOPED(error) struct error *obstacle = outcome;
    put_verdict(out, name, obstacle);
}

/* As sampler_open decides: only a launch falls back to ptrace unasked. */
static void judge_subjects(struct buffer *out, const struct error *no_perf)
{
    SCOPED(error) struct error *no_tracing = trial_ptrace(true), *no_seizing = trial_ptrace(false);
    if (!no_perf) {
        put_verdict(out, "launch", NULL);
    } else if (no_tracing) {
        put_trial(out, "launch", error_new("%s; and %s", no_perf->message, no_tracing->message));
    } else {
        SCOPED(heap)
        char *caveat = xasprintf("only with the slower ptrace sampler: %s", no_perf->message);
        put(out, FINDING_YES, "launch", caveat);
    }
    if (no_perf && !no_seizing)
        put_trial(out, "attach", error_new("%s; or add --knob sampler=ptrace", no_perf->message));
    else
        put_verdict(out, "attach", no_perf);
    put_trial(out, "system", trial_whole_system());
    put_verdict(out, "perf_events", no_perf);
    put_verdict(out, "ptrace", no_tracing);
}

void inspection_send(struct link *link)
{
    SCOPED(buffer) struct buffer out = {0};
    describe_machine(&out);
    describe_rights(&out);
    SCOPED(error) struct error *no_perf = trial_perf_events();
    judge_subjects(&out, no_perf);
    put_trial(&out, "other_users", trial_other_users());
    put_trial(&out, "kernel_samples", trial_kernel_samples());
    put_trial(&out, "kernel_names", trial_kernel_names());
    put_trial(&out, "counters", trial_counters());
    link_send(link, CHANNEL_CONTROL, MESSAGE_FINDINGS, buffer_bytes(&out));
}
