#include "collector/subject.h"

#include "collector/process_search.h"
#include "collector/procfs.h"

#include <unistd.h>

static struct error *choose_cpus(struct subject *subject, const char *mask)
{
    SCOPED(vector) u32_vector online = {0};
    SCOPED(vector) u32_vector offline = {0};
    procfs_online_cpus(&online);
    procfs_offline_cpus(&online, &offline);
    text_to_number_list(mask, &subject->cpus);
    bool has_online = false;
    FOR_EACH (cpu, &subject->cpus) {
        bool is_online = u32_vector_has(&online, *cpu);
        if (!is_online && !u32_vector_has(&offline, *cpu))
            return error_new("--cpu-mask %s: there is no CPU %u; choose among the %zu that this "
                             "machine has, counting from 0",
                             mask, *cpu, online.count + offline.count);
        has_online |= is_online;
    }
    if (!has_online)
        return error_new("--cpu-mask %s: none of these CPUs is online; choose others", mask);
    return NULL;
}

/* The pid of the process that has this thread, or 0. */
static uint32_t process_of(uint32_t tid)
{
    SCOPED(heap) char *path = xasprintf("/proc/%u/status", tid);
    SCOPED(heap) char *pid = procfs_field(path, "Tgid");
    return pid ? (uint32_t)strtoul(pid, NULL, 10) : 0;
}

struct error *subject_set_process(struct subject *subject, uint32_t pid)
{
    struct task_status status;
    subject->pid = process_of(pid);
    SCOPED(heap) char *name = procfs_line("/proc/%u/comm", subject->pid);
    if (!name || !procfs_task_status(subject->pid, &status)) {
        if (procfs_task_exists(pid))
            return error_new("process %u is hidden from this user in /proc; add --sudo", pid);
        return error_new("there is no process %u; check the pid, or name the program with "
                         "--target-process",
                         pid);
    }
    if (subject->pid == (uint32_t)getpid())
        return error_new("process %u is Sonde's own collector; check the pid", pid);
    subject->start_ticks = status.start_ticks;
    free(subject->description);
    subject->description = xasprintf("process %u (%s)", subject->pid, name);
    return NULL;
}

struct error *subject_choose(struct subject *subject, const struct request *request)
{
    subject->skips_children = request->skips_children;
    if (request->cpu_mask)
        TRY(choose_cpus(subject, request->cpu_mask));
    if (request->target_pid || request->target_process) {
        uint32_t pid = (uint32_t)request->target_pid;
        subject->kind = SUBJECT_PROCESS;
        if (request->waits_for_process)
            return NULL;
        if (!pid)
            TRY(process_search_find(request->target_process, &pid));
        return subject_set_process(subject, pid);
    }
    if (request->target_cgroup) {
        subject->kind = SUBJECT_CGROUP;
        TRY(cgroup_find(request->target_cgroup, &subject->cgroup));
        subject->description = xasprintf("cgroup %s", subject->cgroup.name);
    } else if (request->watches_system) {
        subject->kind = SUBJECT_SYSTEM;
        subject->description = xstrdup("the whole system");
    } else if (!request->arguments.count) {
        return error_new("there is no program to run");
    }
    return NULL;
}

bool subject_is_wide(const struct subject *subject)
{
    return subject->kind == SUBJECT_CGROUP || subject->kind == SUBJECT_SYSTEM;
}

bool subject_covers_cpu(const struct subject *subject, uint32_t cpu)
{
    return !subject->cpus.count || u32_vector_has(&subject->cpus, cpu);
}

bool subject_is_alive(const struct subject *subject)
{
    struct task_status status;
    return procfs_task_status(subject->pid, &status) &&
           status.start_ticks == subject->start_ticks && task_status_has_live_process(&status);
}

static void list_processes(const struct subject *subject, u32_vector *pids)
{
    vector_push(pids, subject->pid);
    if (subject->skips_children)
        return;
    SCOPED(vector) u32_vector all = {0};
    SCOPED(vector) u32_vector parents = {0};
    procfs_list_ids("/proc", &all);
    FOR_EACH (pid, &all) {
        struct task_status status;
        vector_push(&parents, procfs_task_status(*pid, &status) ? status.parent_pid : 0);
    }
    for (size_t next = 0; next < pids->count; next++) {
        for (size_t i = 0; i < parents.count; i++) {
            if (parents.items[i] != pids->items[next] || process_is_sonde(all.items[i]))
                continue;
            parents.items[i] = 0; /* pids that were reused during the scan could form a loop */
            vector_push(pids, all.items[i]);
        }
    }
}

void subject_list_threads(const struct subject *subject, const struct map *known,
                          task_list *threads)
{
    SCOPED(vector) u32_vector pids = {0};
    list_processes(subject, &pids);
    FOR_EACH (pid, &pids) {
        SCOPED(heap) char *directory = xasprintf("/proc/%u/task", *pid);
        SCOPED(vector) u32_vector tids = {0};
        procfs_list_ids(directory, &tids);
        FOR_EACH (tid, &tids)
            if (!map_get(known, *tid))
                vector_push(threads, (struct task_ids){*pid, *tid});
    }
}

struct error *subject_refusal(const struct subject *subject)
{
    SCOPED(heap) char *path = xasprintf("/proc/%u/status", subject->pid);
    SCOPED(heap) char *users = procfs_field(path, "Uid");
    unsigned long owner = users ? strtoul(users, NULL, 10) : getuid();
    if (geteuid() == 0)
        return error_new("the kernel does not let even root look into %s; it needs CAP_PERFMON or "
                         "CAP_SYS_PTRACE, and a security policy that allows it",
                         subject->description);
    if (owner != getuid())
        return error_new("%s belongs to another user (uid %lu); add --sudo, or collect as that "
                         "user",
                         subject->description, owner);
    return error_new("%s is protected from its own user: it is setuid, has capabilities or has "
                     "changed its ids; add --sudo",
                     subject->description);
}

void subject_cleanup(struct subject *subject)
{
    free(subject->description);
    cgroup_cleanup(&subject->cgroup);
    vector_free(&subject->cpus);
}
