#include "collector/recorder.h"

#include "base/io.h"
#include "collector/blind_spots.h"
#include "collector/process_search.h"

/* A sample can trail its thread's exit record, on another CPU's ring or on the way out. */
#define EXIT_GRACE_NS (250 * NS_PER_MS)
#define SWEEP_INTERVAL_NS (2 * NS_PER_SECOND)
/* A thread with two events reports each birth twice. No id is reused so soon. */
#define ECHO_NS (100 * NS_PER_MS)
#define VERDICT_LASTS_NS (10 * NS_PER_MS)
#define MAPS_REREAD_NS (100 * NS_PER_MS)

void recorder_open(struct recorder *recorder, const struct request *request,
                   const struct subject *subject, encoder_sink *sink, void *context)
{
    *recorder = (struct recorder){.request = request,
                                  .only_pid = subject->skips_children ? subject->pid : 0,
                                  .is_wide = subject_is_wide(subject),
                                  .start_ns = UINT64_MAX};
    recorder->encoder = encoder_new("linux", "monotonic", sink, context);
    recorder->tasks = encoder_tasks(recorder->encoder);
    recorder->catalog = catalog_new(recorder->encoder);
}

void recorder_cleanup(struct recorder *recorder)
{
    if (!recorder->encoder)
        return;
    jit_files_cleanup(&recorder->jit);
    catalog_free(recorder->catalog);
    encoder_free(recorder->encoder);
    vector_free(&recorder->ended_tids);
    map_cleanup(&recorder->filter.verdicts);
    *recorder = (struct recorder){0};
}

uint64_t recorder_time(const struct recorder *recorder, uint64_t time_ns)
{
    return time_ns > recorder->start_ns ? time_ns - recorder->start_ns : 0;
}

static bool is_in_cgroup(struct recorder *recorder, uint32_t pid)
{
    struct map *verdicts = &recorder->filter.verdicts;
    if (monotonic_ns() - recorder->filter.cleared_ns >= VERDICT_LASTS_NS) {
        map_cleanup(verdicts);
        *verdicts = (struct map){0};
        recorder->filter.cleared_ns = monotonic_ns();
    }
    uint64_t verdict = map_get(verdicts, pid);
    if (verdict == MEMBERSHIP_UNKNOWN)
        map_put(verdicts, pid, verdict = cgroup_membership(recorder->filter.cgroup, pid));
    /* One that has exited is known only if it, or its parent, was seen inside. */
    if (verdict == MEMBERSHIP_UNKNOWN)
        return tasks_find_process(recorder->tasks, pid);
    return verdict == MEMBERSHIP_INSIDE;
}

bool recorder_follows(struct recorder *recorder, uint32_t pid)
{
    if (recorder->filter.cgroup)
        return is_in_cgroup(recorder, pid);
    return !recorder->only_pid || pid == recorder->only_pid;
}

/* The kernel gives 0 for a thread outside our pid namespace, and -1 for one that was reaped. */
static bool is_nameless(struct task_ids ids)
{
    return (int32_t)ids.pid <= 0 || (int32_t)ids.tid <= 0;
}

static bool ignores(struct recorder *recorder, struct task_ids ids)
{
    return is_nameless(ids) || !recorder_follows(recorder, ids.pid);
}

static bool is_collector(const struct process *process)
{
    return text_equal(process->name, COLLECTOR_NAME);
}

struct mapping_target {
    struct recorder *recorder;
    struct process *process;
};

static void add_mapping(void *context, const struct mapped_file *file)
{
    struct mapping_target *target = context;
    struct recorder *recorder = target->recorder;
    /* One frame stands for all our own code, which has no names or unwind tables to fetch. */
    const struct mapped_file own = {
        .start = file->start, .end = file->end, .path = "[" COLLECTOR_NAME "]"};
    if (recorder->is_wide && is_collector(target->process))
        file = &own;
    struct mapping mapping = {.start = file->start,
                              .end = file->end,
                              .file_offset = file->file_offset,
                              .module = catalog_module(recorder->catalog, file)};
    /* Generated code is known by its run-time address, and the vDSO's offset can be anything. */
    uint32_t kind = encoder_module(recorder->encoder, mapping.module)->kind;
    mapping.file_offset -= catalog_module_start(recorder->catalog, mapping.module);
    if (kind != MODULE_FILE)
        mapping.file_offset = kind == MODULE_ANONYMOUS ? file->start : 0;
    address_space_insert(&target->process->space, mapping);
    jit_files_note_mapping(recorder, target->process, file,
                           encoder_module(recorder->encoder, mapping.module));
}

/* Through a live thread, since a main thread that has exited shows no mappings. */
void recorder_read_maps(struct recorder *recorder, const struct thread *thread)
{
    thread->process->maps_read_ns = monotonic_ns();
    procfs_each_mapping(thread->tid, add_mapping,
                        &(struct mapping_target){recorder, thread->process});
}

static void announce(struct recorder *recorder, struct thread *thread)
{
    thread->stated_epoch = 0;
    if (!recorder->is_congested)
        encoder_announce_thread(recorder->encoder, thread);
}

static void forget_thread(struct recorder *recorder, uint32_t tid, uint64_t time_ns)
{
    struct thread *thread = tasks_find_thread(recorder->tasks, tid);
    if (thread)
        encoder_end_thread(recorder->encoder, thread,
                           recorder_time(recorder, thread->end_ns ? thread->end_ns : time_ns));
}

struct thread *recorder_thread(struct recorder *recorder, struct task_ids ids, uint64_t time_ns)
{
    if (is_nameless(ids))
        ids = (struct task_ids){0};
    struct thread *thread = tasks_find_thread(recorder->tasks, ids.tid);
    if (thread && thread->process->pid == ids.pid)
        return thread;
    forget_thread(recorder, ids.tid, time_ns);
    struct process *process = tasks_find_process(recorder->tasks, ids.pid);
    if (!process) {
        SCOPED(heap) char *name = procfs_line("/proc/%u/comm", ids.pid);
        process = tasks_add_process(recorder->tasks, ids.pid, name ? name : "[unknown]", NULL);
    }
    SCOPED(heap) char *name = procfs_line("/proc/%u/task/%u/comm", ids.pid, ids.tid);
    thread = tasks_add_thread(recorder->tasks, process, ids.tid, name ? name : process->name, 0);
    if (!process->maps_read_ns && !process->space.mappings.count)
        recorder_read_maps(recorder, thread);
    announce(recorder, thread);
    return thread;
}

void recorder_fork(struct recorder *recorder, struct task_ids child, struct task_ids parent,
                   uint64_t time_ns)
{
    uint64_t start_ns = recorder_time(recorder, time_ns);
    const struct thread *known = tasks_find_thread(recorder->tasks, child.tid);
    /* If that one started long before, it is an earlier owner of the id whose exit was lost. */
    bool is_found = known && !known->end_ns && known->process->pid == child.pid &&
                    (!known->start_ns || start_ns < known->start_ns + ECHO_NS);
    if (child.tid == parent.tid || is_found || ignores(recorder, parent) ||
        (recorder->only_pid && child.pid != parent.pid))
        return;
    forget_thread(recorder, child.tid, time_ns);
    const struct thread *creator = recorder_thread(recorder, parent, time_ns);
    struct process *process = creator->process;
    if (child.pid != parent.pid) {
        process = tasks_add_process(recorder->tasks, child.pid, process->name, process);
        process->maps_read_ns = creator->process->maps_read_ns;
        process->born_ns = time_ns;
        jit_files_note_fork(recorder, process, creator->process);
    }
    announce(recorder,
             tasks_add_thread(recorder->tasks, process, child.tid, creator->name, start_ns));
}

static void mark_ended(struct recorder *recorder, struct thread *thread, uint64_t time_ns)
{
    if (thread->end_ns)
        return;
    thread->end_ns = time_ns;
    encoder_forget_snapshot(recorder->encoder, thread);
    vector_push(&recorder->ended_tids, thread->tid);
}

/* A thread that calls exec takes over the main thread's id, and its own gets no exit record. */
static void end_siblings(struct recorder *recorder, const struct thread *thread, uint64_t time_ns)
{
    if (thread->process->thread_count == 1)
        return;
    FOR_EACH_ENTRY (entry, &recorder->tasks->threads) {
        struct thread *other = map_entry_pointer(entry);
        if (other != thread && other->process == thread->process)
            mark_ended(recorder, other, time_ns);
    }
}

void recorder_exec(struct recorder *recorder, struct task_ids ids, const char *name,
                   uint64_t time_ns)
{
    if (ignores(recorder, ids))
        return;
    struct thread *thread = tasks_find_thread(recorder->tasks, ids.tid);
    if (thread) {
        end_siblings(recorder, thread, time_ns);
        thread->end_ns = 0;
        thread->has_given_name = false;
        encoder_exec(recorder->encoder, thread, name);
    } else {
        thread = tasks_add_thread(recorder->tasks,
                                  tasks_add_process(recorder->tasks, ids.pid, name, NULL), ids.tid,
                                  name, recorder_time(recorder, time_ns));
    }
    thread->process->is_loading = true;
    thread->process->born_ns = time_ns;
    /* It has no mappings yet, so no earlier loss can have hidden any. */
    thread->process->maps_read_ns = time_ns;
    announce(recorder, thread);
}

void recorder_rename(struct recorder *recorder, struct task_ids ids, const char *name,
                     uint64_t time_ns)
{
    if (ignores(recorder, ids))
        return;
    struct thread *thread = recorder_thread(recorder, ids, time_ns);
    if (thread->has_given_name || text_equal(thread->name, name))
        return;
    /* A kernel thread is born as kthreadd, and never calls exec. */
    struct process *process = thread->process;
    if (ids.tid == ids.pid && !process->space.changes && !process->is_loading) {
        text_replace(&process->name, name);
        process->stated_epoch = 0;
    }
    text_replace(&thread->name, name);
    announce(recorder, thread);
}

void recorder_exit(struct recorder *recorder, struct task_ids ids, uint64_t time_ns)
{
    struct thread *thread = tasks_find_thread(recorder->tasks, ids.tid);
    if (!thread || is_nameless(ids))
        return;
    /* A privileged program's exec is reported as an exit, but a CPU's events go on seeing it. */
    if (recorder->is_wide && thread->process->is_loading && !thread->process->space.mappings.count)
        return;
    if (!recorder->is_wide)
        blind_spots_check_exit(recorder->encoder, thread, recorder->side_band_lost_ns != 0);
    mark_ended(recorder, thread, time_ns);
}

void recorder_map(struct recorder *recorder, struct task_ids ids, const struct mapped_file *file)
{
    if (ignores(recorder, ids))
        return;
    struct thread *thread = recorder_thread(recorder, ids, file->time_ns);
    add_mapping(&(struct mapping_target){recorder, thread->process}, file);
}

/* Whether the pc is in code that we know of, after asking /proc again if there is cause. */
static bool knows_code_at(struct recorder *recorder, const struct thread *thread, uint64_t pc)
{
    const struct process *process = thread->process;
    bool is_known = address_space_find(&process->space, pc);
    if (process->maps_read_ns < recorder->side_band_lost_ns ||
        (!is_known && monotonic_ns() - process->maps_read_ns >= MAPS_REREAD_NS)) {
        recorder_read_maps(recorder, thread);
        is_known = address_space_find(&process->space, pc);
    }
    return is_known;
}

static void complete_stack(struct recorder *recorder, struct thread *thread, struct stack *stack,
                           struct snapshot *snapshot, uint64_t time_ns)
{
    struct process *process = thread->process;
    if (stack->kernel.count)
        kernel_view_update(&recorder->kernel, recorder->encoder, stack->kernel, time_ns);
    /* Until the kernel has loaded a new program, the registers are still the old one's. */
    if (process->is_loading && snapshot && stack->kernel.count &&
        !address_space_find(&process->space, snapshot->registers.pc))
        snapshot = NULL;
    /* Neither stack could be unwound, and a nameless thread's would travel unfiltered. */
    if (snapshot && (!thread->tid || (recorder->is_wide && is_collector(process)))) {
        stack->user = (struct chain){&snapshot->registers.pc, 1};
        stack->is_cut = !thread->tid;
        snapshot = NULL;
    }
    if (snapshot) {
        process->is_loading = false;
        bool is_known = knows_code_at(recorder, thread, snapshot->registers.pc);
        snapshot->is_filtered = recorder->request->filters_stacks && is_known;
    } else if (stack->user.count) {
        knows_code_at(recorder, thread, stack->user.addresses[0]);
    }
    stack->snapshot = snapshot;
}

void recorder_sample(struct recorder *recorder, struct thread *thread, struct sample sample,
                     struct snapshot *snapshot)
{
    /* A thread that was born as the pause began may have inherited a live event. */
    if (recorder->paused_since_ns && sample.time_ns >= recorder->paused_since_ns)
        return;
    if (recorder->is_congested) {
        recorder_lose(recorder, LOSS_LINK_SLOW, 1);
        return;
    }
    complete_stack(recorder, thread, &sample.stack, snapshot, sample.time_ns);
    sample.time_ns = recorder_time(recorder, sample.time_ns);
    encoder_sample(recorder->encoder, thread, &sample);
}

void recorder_point(struct recorder *recorder, struct thread *thread, struct interval point,
                    struct snapshot *snapshot)
{
    complete_stack(recorder, thread, &point.stack, snapshot, point.start_ns);
    point.start_ns = recorder_time(recorder, point.start_ns);
    encoder_interval(recorder->encoder, thread, &point);
}

void recorder_lose(struct recorder *recorder, enum loss_cause cause, uint64_t count)
{
    recorder->losses[cause] += count;
    if (cause == LOSS_SIDE_BAND && count)
        recorder->side_band_lost_ns = monotonic_ns();
}

bool recorder_has_live_thread(const struct recorder *recorder)
{
    FOR_EACH_ENTRY (entry, &recorder->tasks->threads) {
        const struct thread *thread = map_entry_pointer(entry);
        if (!thread->end_ns && procfs_task_is_alive(thread->tid))
            return true;
    }
    return false;
}

/* An exit goes unreported if its record is lost, or if the thread has left the cgroup. */
static void sweep_vanished_threads(struct recorder *recorder, uint64_t now_ns)
{
    if (now_ns - recorder->swept_ns < SWEEP_INTERVAL_NS)
        return;
    recorder->swept_ns = now_ns;
    FOR_EACH_ENTRY (entry, &recorder->tasks->threads) {
        struct thread *thread = map_entry_pointer(entry);
        if (!thread->end_ns && !procfs_task_exists(thread->tid))
            mark_ended(recorder, thread, now_ns);
    }
}

void recorder_settle(struct recorder *recorder, bool is_final)
{
    uint64_t now = monotonic_ns();
    sweep_vanished_threads(recorder, now);
    for (enum loss_cause cause = 0; cause < LOSS_CAUSE_COUNT; cause++) {
        if (recorder->losses[cause])
            encoder_loss(recorder->encoder, recorder_time(recorder, now), cause,
                         recorder->losses[cause]);
        recorder->losses[cause] = 0;
    }
    size_t kept = 0;
    FOR_EACH (tid, &recorder->ended_tids) {
        const struct thread *thread = tasks_find_thread(recorder->tasks, *tid);
        if (!thread || !thread->end_ns)
            continue;
        if (is_final || now > thread->end_ns + EXIT_GRACE_NS)
            forget_thread(recorder, *tid, now);
        else
            recorder->ended_tids.items[kept++] = *tid;
    }
    recorder->ended_tids.count = kept;
}
