#include "collector/blind_spots.h"

#include "collector/procfs.h"

/* The record comes inside exec: before any code is mapped or, in older kernels, just after. */
void blind_spots_check_exit(struct encoder *encoder, const struct thread *thread,
                            bool were_records_lost)
{
    const struct process *process = thread->process;
    if (!process->is_loading || process->thread_count > 1)
        return;
    /* Most short processes are gone by now, which is quicker to find out. */
    if ((!process->space.mappings.count && !were_records_lost) ||
        (procfs_task_exists(thread->tid) && procfs_task_is_alive(thread->tid)))
        encoder_notice(
            encoder,
            "%s and its children were not sampled: the kernel forbids it for a program "
            "that is setuid or setgid, has file capabilities or is unreadable; collect as "
            "the user and group that it runs as, or profile a plain copy of it",
            thread->name);
}

void blind_spots_check_survivors(struct encoder *encoder)
{
    const struct process *oldest = NULL;
    SCOPED(map) struct map survivors = {0};
    FOR_EACH_ENTRY (entry, &encoder_tasks(encoder)->threads) {
        const struct thread *thread = map_entry_pointer(entry);
        if (thread->end_ns || !procfs_task_is_alive(thread->tid))
            continue;
        map_put(&survivors, thread->process->pid, true);
        if (!oldest || thread->process->id < oldest->id)
            oldest = thread->process;
    }
    if (oldest)
        encoder_notice(encoder,
                       "sampling ended with the program, which left %s (pid %u)%s running; to "
                       "profile %s too, keep the program in the foreground or make it wait",
                       oldest->name, oldest->pid, survivors.count > 1 ? " and others" : "",
                       survivors.count > 1 ? "them" : "that");
}
