#include "collector/wait_poller.h"

#include "base/io.h"
#include "collector/ptrace_snapshot.h"

#include <errno.h>

/* Most waits that are younger would be over before their stacks were copied. */
#define LEAST_AGE_NS (NS_PER_MS / 4)

/* A 32-bit program may run on a 64-bit kernel. */
static const struct arch *arch_of(const struct recorder *recorder, const struct process *process)
{
    FOR_EACH (mapping, &process->space.mappings) {
        const struct module_info *module = encoder_module(recorder->encoder, mapping->module);
        if (module->kind == MODULE_FILE && module->arch)
            return arch_by_id(module->arch);
    }
    return NULL;
}

/* "NUMBER ARGUMENT... SP PC" with six arguments, or "-1 SP PC" outside a call. */
static void parse_call(char *line, const struct arch *arch, struct system_call *call,
                       struct registers *registers)
{
    enum { ARGUMENT_COUNT = 6 };
    bool is_call = *line != '-';
    uint64_t mask = UINT64_MAX >> (64 - 8 * arch->word_size);
    call->flags = CALL_WAS_POLLED | (is_call ? CALL_HAS_NUMBER : CALL_IS_ABSENT);
    call->number = strtoull(line + !is_call, &line, 10) * is_call;
    for (size_t i = 0; is_call && i < ARGUMENT_COUNT; i++) {
        uint64_t argument = strtoull(line, &line, 16) & mask;
        if (i < COUNT_OF(call->arguments))
            call->arguments[i] = argument;
    }
    registers_set(registers, arch->sp_register, strtoull(line, &line, 16) & mask);
    registers->pc = strtoull(line, &line, 16) & mask;
}

static void poll_thread(struct wait_poller *poller, struct thread *thread, struct stretch *stretch)
{
    struct recorder *recorder = poller->tracker->recorder;
    stretch->was_polled = true;
    SCOPED(heap)
    char *line = procfs_line("/proc/%u/task/%u/syscall", thread->process->pid, thread->tid);
    if (!line) {
        struct task_status status;
        if (!procfs_task_status(thread->tid, &status) || status.is_exiting)
            return;
        stretch->was_found_blocked = status.state != 'R';
        encoder_notice(recorder->encoder,
                       "some waits have no stack or kind, because /proc/PID/syscall cannot be "
                       "read; add --sudo, or see the sysctl kernel.yama.ptrace_scope");
        return;
    }
    if (text_equal(line, "running")) {
        /* If its next record shows that it was not, it has been waiting for a CPU. */
        if (!stretch->ready_ns)
            stretch->ready_ns = stretch->phase == PHASE_UNSEEN ? stretch->since_ns : monotonic_ns();
        return;
    }
    struct snapshot snapshot = {.arch = arch_of(recorder, thread->process)};
    struct interval point = {.kind = INTERVAL_SWITCH, .start_ns = stretch->since_ns};
    if (!snapshot.arch)
        return;
    parse_call(line, snapshot.arch, &point.call, &snapshot.registers);
    if (!snapshot.registers.pc) /* a zombie */
        return;
    stretch->was_found_blocked = true;
    ptrace_snapshot_copy_stack(thread->tid, buffer_room(&poller->room, poller->stack_size),
                               poller->stack_size, &snapshot);
    stretch->polled_ns = monotonic_ns();
    stretch->flags |= OFF_CPU_HAS_POINT;
    recorder_point(recorder, thread, point, &snapshot);
}

void wait_poller_poll(struct wait_poller *poller, uint64_t now_ns, size_t limit)
{
    struct switch_tracker *tracker = poller->tracker;
    if (!tracker->has_unpolled || tracker->recorder->is_congested)
        return;
    tracker->has_unpolled = false;
    uint64_t floor_ns = tracker->has_exact_stacks ? BRIEF_WAIT_NS / 2 : LEAST_AGE_NS;
    uint64_t least_ns = limit == SIZE_MAX ? 0 : MAX(poller->least_age_ns, floor_ns);
    FOR_EACH_ENTRY (entry, &tracker->recorder->tasks->threads) {
        struct thread *thread = map_entry_pointer(entry);
        struct stretch *stretch = switch_tracker_stretch(tracker, thread);
        if (!stretch || stretch->phase == PHASE_RUNNING || stretch->phase == PHASE_PREEMPTED ||
            stretch->was_polled || stretch->ready_ns || stretch->flags & OFF_CPU_HAS_POINT)
            continue;
        if (limit && (stretch->phase == PHASE_UNSEEN || stretch->since_ns + least_ns <= now_ns)) {
            poll_thread(poller, thread, stretch);
            limit--;
        } else {
            tracker->has_unpolled = true;
        }
    }
    poller->least_age_ns = limit ? least_ns / 2 : MIN(least_ns * 2, 8 * BRIEF_WAIT_NS);
}

void wait_poller_find_threads(struct recorder *recorder, const struct subject *subject)
{
    SCOPED(vector) u32_vector pids = {0};
    procfs_list_ids("/proc", &pids);
    FOR_EACH (pid, &pids) {
        if (subject->kind == SUBJECT_CGROUP &&
            cgroup_membership(&subject->cgroup, *pid) != MEMBERSHIP_INSIDE)
            continue;
        SCOPED(heap) char *command = procfs_line("/proc/%u/cmdline", *pid);
        SCOPED(heap) char *directory = xasprintf("/proc/%u/task", *pid);
        SCOPED(vector) u32_vector tids = {0};
        if (command && *command) /* the kernel's own threads have none */
            procfs_list_ids(directory, &tids);
        FOR_EACH (tid, &tids)
            recorder_thread(recorder, (struct task_ids){*pid, *tid}, monotonic_ns());
    }
}
