#include "formats/perf_data_tasks.h"

#include "base/io.h"
#include "base/text.h"

#include <inttypes.h>

/* A thread is still sampled on its way out, after the record of its exit. */
#define EXIT_GRACE_NS (250 * NS_PER_MS)
#define UNKNOWN_NAME "[unknown]"

enum { MAPPING_ALLOWANCE = 4000000, WAIT_ALLOWANCE = 1000000, GROWTH_PER_BYTE = 8 };

struct absence {
    bool is_away, is_preempted, has_switched;
    uint32_t flags;
    uint64_t since_ns;
};

static struct absence *absence_of(struct perf_tasks *tasks, const struct thread *thread)
{
    struct absence *absence = map_get_pointer(&tasks->absences, thread->tid);
    if (!absence)
        map_put_pointer(&tasks->absences, thread->tid, absence = xcalloc(1, sizeof *absence));
    return absence;
}

static void write_absence(struct perf_tasks *tasks, struct thread *thread, uint64_t time_ns)
{
    struct absence *absence = absence_of(tasks, thread);
    if (!absence->is_away || time_ns <= absence->since_ns || thread->end_ns)
        return;
    encoder_interval(
        tasks->encoder, thread,
        &(struct interval){.kind = absence->is_preempted ? INTERVAL_PREEMPTED : INTERVAL_WAIT,
                           absence->since_ns,
                           time_ns - absence->since_ns,
                           .off_cpu.flags = absence->flags});
    tasks->continued_waits += !!(absence->flags & OFF_CPU_CONTINUES);
    absence->since_ns = time_ns;
    absence->flags = OFF_CPU_CONTINUES;
}

static void forget(struct perf_tasks *tasks, uint32_t tid, uint64_t time_ns)
{
    struct thread *thread = tasks_find_thread(encoder_tasks(tasks->encoder), tid);
    free(map_get_pointer(&tasks->absences, tid));
    map_put(&tasks->absences, tid, 0);
    if (thread)
        encoder_end_thread(tasks->encoder, thread, thread->end_ns ? thread->end_ns : time_ns);
}

struct thread *perf_tasks_thread(struct perf_tasks *tasks, uint32_t pid, uint32_t tid)
{
    struct tasks *all = encoder_tasks(tasks->encoder);
    /* The kernel gives -1 for one that has been reaped. */
    bool is_reaped = (int32_t)pid < 0;
    pid = is_reaped ? INT32_MAX : pid;
    tid = is_reaped || (int32_t)tid < 0 ? pid : tid;
    struct thread *thread = tasks_find_thread(all, tid);
    if (thread && thread->process->pid == pid)
        return thread;
    forget(tasks, tid, 0);
    struct process *process = tasks_find_process(all, pid);
    if (!process)
        process = tasks_add_process(all, pid, pid ? UNKNOWN_NAME : "swapper", NULL);
    return tasks_add_thread(all, process, tid, process->name, 0);
}

static void read_fork(struct perf_tasks *tasks, struct perf_record record, uint64_t time_ns)
{
    struct tasks *all = encoder_tasks(tasks->encoder);
    uint32_t pid = perf_u32(&record.body), parent_pid = perf_u32(&record.body);
    uint32_t tid = perf_u32(&record.body), parent_tid = perf_u32(&record.body);
    if (record.body.in.failed || tid == parent_tid || (int32_t)pid <= 0 || (int32_t)tid <= 0)
        return;
    /* One that was there before the recording has records of its own for its name and mappings. */
    if (record.misc & MISC_WAS_RUNNING_BEFORE) {
        perf_tasks_thread(tasks, pid, tid);
        return;
    }
    const struct thread *known = tasks_find_thread(all, tid);
    if (known && !known->end_ns && known->process->pid == pid && known->start_ns == time_ns)
        return;
    forget(tasks, tid, time_ns);
    const struct thread *creator = perf_tasks_thread(tasks, parent_pid, parent_tid);
    if (creator->tid == tid)
        return;
    struct process *process = creator->process;
    if (pid != process->pid)
        process = tasks_add_process(all, pid, process->name, process);
    tasks_add_thread(all, process, tid, creator->name, time_ns);
}

/* One that called exec takes over the main thread's id, and its own gets no record of an exit. */
static void start_program(struct perf_tasks *tasks, struct thread *thread, const char *name,
                          uint64_t time_ns)
{
    if (thread->process->thread_count > 1) {
        FOR_EACH_ENTRY (entry, &encoder_tasks(tasks->encoder)->threads) {
            struct thread *other = map_entry_pointer(entry);
            if (other->process == thread->process && !other->end_ns)
                other->end_ns = time_ns;
        }
    }
    thread->end_ns = 0;
    encoder_exec(tasks->encoder, thread, name);
    thread->process->is_loading = true;
}

static void read_name(struct perf_tasks *tasks, struct perf_record record,
                      const struct perf_origin *origin)
{
    uint32_t pid = perf_u32(&record.body), tid = perf_u32(&record.body);
    const char *name = reader_c_string(&record.body.in);
    if (record.body.in.failed)
        return;
    struct thread *thread = perf_tasks_thread(tasks, pid, tid);
    struct process *process = thread->process;
    bool was_stated = thread->stated_epoch;
    /* An old kernel's exec looks like a new name; so does an app that Android's zygote starts. */
    bool may_be_exec = !origin->event || !(origin->event->flags & ATTRIBUTE_TELLS_EXEC);
    bool names_process = pid == tid && !text_equal(process->name, name) &&
                         (may_be_exec || !origin->time_ns || !process->space.mappings.count ||
                          text_equal(process->name, UNKNOWN_NAME));
    if (record.misc & MISC_IS_EXEC) {
        start_program(tasks, thread, name, origin->time_ns);
    } else if (names_process && !process->stated_epoch) {
        text_replace(&process->name, name);
    } else if (names_process && process->thread_count == 1) {
        struct tasks *all = encoder_tasks(tasks->encoder);
        tasks_move_thread(all, thread, tasks_add_process(all, pid, name, process));
    }
    text_replace(&thread->name, name);
    if (was_stated)
        encoder_announce_thread(tasks->encoder, thread);
}

static void read_exit(struct perf_tasks *tasks, struct perf_reader body, uint64_t time_ns)
{
    perf_slice(&body, 2, 4);
    struct thread *thread = tasks_find_thread(encoder_tasks(tasks->encoder), perf_u32(&body));
    if (thread && thread->tid && !thread->end_ns)
        thread->end_ns = time_ns;
}

static void read_switch(struct perf_tasks *tasks, uint16_t misc, const struct perf_origin *origin)
{
    if ((int32_t)origin->tid <= 0)
        return;
    struct thread *thread = perf_tasks_thread(tasks, origin->pid, origin->tid);
    struct absence *absence = absence_of(tasks, thread);
    if (misc & MISC_SWITCHES_OUT) {
        *absence = (struct absence){true, misc & MISC_WAS_PREEMPTED, true,
                                    absence->flags & OFF_CPU_HAS_POINT, origin->time_ns};
        return;
    }
    /* Until its first turn a new thread was ready, and an older one most likely blocked. */
    if (!absence->has_switched && !thread->stated_epoch)
        *absence = (struct absence){true, thread->start_ns > tasks->watched_ns,
                                    .since_ns = MAX(thread->start_ns, tasks->watched_ns)};
    write_absence(tasks, thread, origin->time_ns);
    *absence = (struct absence){.has_switched = true};
}

/* The record of a thread's return may be among the lost. */
static void read_loss(struct perf_tasks *tasks, uint64_t time_ns)
{
    tasks->watched_ns = time_ns;
    FOR_EACH_ENTRY (entry, &tasks->absences) {
        struct absence *absence = map_entry_pointer(entry);
        tasks->has_lost_switches |= absence->has_switched;
        *absence = (struct absence){.has_switched = absence->has_switched};
    }
}

void perf_tasks_read(struct perf_tasks *tasks, struct perf_record record,
                     const struct perf_origin *origin)
{
    if (record.type == PERF_FORK)
        read_fork(tasks, record, origin->time_ns);
    else if (record.type == PERF_COMM)
        read_name(tasks, record, origin);
    else if (record.type == PERF_EXIT)
        read_exit(tasks, record.body, origin->time_ns);
    else if (record.type == PERF_LOST)
        read_loss(tasks, origin->time_ns);
    else
        read_switch(tasks, record.misc, origin);
}

void perf_tasks_note_switch(struct perf_tasks *tasks, struct thread *thread, uint64_t time_ns,
                            struct stack stack)
{
    if (!thread->tid)
        return;
    encoder_interval(tasks->encoder, thread,
                     &(struct interval){.kind = INTERVAL_SWITCH,
                                        time_ns,
                                        .stack = stack,
                                        .call.flags = CALL_LACKS_FIRST_ARGUMENT});
    absence_of(tasks, thread)->flags = OFF_CPU_HAS_POINT;
}

void perf_tasks_settle(struct perf_tasks *tasks, uint64_t time_ns, bool is_final)
{
    struct tasks *all = encoder_tasks(tasks->encoder);
    SCOPED(vector) u64_vector tids = {0};
    FOR_EACH_ENTRY (entry, &all->threads)
        vector_push(&tids, entry->key);
    vector_sort(&tids, u64_compare);
    FOR_EACH (tid, &tids) {
        struct thread *thread = tasks_find_thread(all, (uint32_t)*tid);
        write_absence(tasks, thread, time_ns);
        absence_of(tasks, thread)->flags &= ~(uint32_t)OFF_CPU_HAS_POINT;
        if (thread->end_ns && (is_final || time_ns > thread->end_ns + EXIT_GRACE_NS))
            forget(tasks, thread->tid, time_ns);
    }
}

struct error *perf_tasks_check_limits(const struct perf_tasks *tasks, uint64_t file_size)
{
    uint64_t mapping_limit = MAPPING_ALLOWANCE + GROWTH_PER_BYTE * file_size;
    uint64_t wait_limit = WAIT_ALLOWANCE + GROWTH_PER_BYTE * file_size;
    if (encoder_tasks(tasks->encoder)->inherited_mappings > mapping_limit)
        return error_new("its processes inherit more than %" PRIu64 " mappings at one time, the "
                         "limit for its size; record fewer processes, or without -z",
                         mapping_limit);
    if (tasks->continued_waits > wait_limit)
        return error_new("its threads wait for more than %" PRIu64 " periods of 10 s, the limit "
                         "for its size; record fewer threads, or without --switch-events",
                         wait_limit);
    return NULL;
}

void perf_tasks_cleanup(struct perf_tasks *tasks)
{
    FOR_EACH_ENTRY (entry, &tasks->absences)
        free(map_entry_pointer(entry));
    map_cleanup(&tasks->absences);
}
