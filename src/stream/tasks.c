#include "stream/tasks.h"

struct process *tasks_find_process(const struct tasks *tasks, uint32_t pid)
{
    return map_get_pointer(&tasks->processes, pid);
}

struct thread *tasks_find_thread(const struct tasks *tasks, uint32_t tid)
{
    return map_get_pointer(&tasks->threads, tid);
}

struct process *tasks_add_process(struct tasks *tasks, uint32_t pid, const char *name,
                                  const struct process *parent)
{
    struct process *process = xcalloc(1, sizeof *process);
    process->id = ++tasks->last_process_id;
    process->pid = pid;
    process->name = xstrdup(name);
    if (parent)
        process->space = address_space_copy(&parent->space);
    tasks->inherited_mappings += process->inherited_mappings = process->space.mappings.count;
    map_put_pointer(&tasks->processes, pid, process);
    return process;
}

struct thread *tasks_add_thread(struct tasks *tasks, struct process *process, uint32_t tid,
                                const char *name, uint64_t start_ns)
{
    struct thread *thread = xcalloc(1, sizeof *thread);
    thread->id = ++tasks->last_thread_id;
    thread->tid = tid;
    thread->name = xstrdup(name);
    thread->start_ns = start_ns;
    thread->process = process;
    process->thread_count++;
    map_put_pointer(&tasks->threads, tid, thread);
    return thread;
}

static void process_release(struct tasks *tasks, struct process *process)
{
    if (--process->thread_count)
        return;
    if (tasks_find_process(tasks, process->pid) == process)
        map_put(&tasks->processes, process->pid, 0);
    tasks->inherited_mappings -= process->inherited_mappings;
    address_space_cleanup(&process->space);
    free(process->name);
    free(process);
}

void tasks_move_thread(struct tasks *tasks, struct thread *thread, struct process *process)
{
    process->thread_count++;
    process_release(tasks, thread->process);
    thread->process = process;
    thread->stated_epoch = thread->snapshot_epoch = 0;
}

static void thread_free(struct tasks *tasks, struct thread *thread)
{
    process_release(tasks, thread->process);
    snapshot_memory_cleanup(&thread->snapshot);
    free(thread->switches);
    free(thread->name);
    free(thread);
}

void tasks_remove_thread(struct tasks *tasks, struct thread *thread)
{
    map_put(&tasks->threads, thread->tid, 0);
    thread_free(tasks, thread);
}

void tasks_cleanup(struct tasks *tasks)
{
    FOR_EACH_ENTRY (entry, &tasks->threads)
        thread_free(tasks, map_entry_pointer(entry));
    map_cleanup(&tasks->threads);
    map_cleanup(&tasks->processes);
    address_space_cleanup(&tasks->kernel.space);
}
