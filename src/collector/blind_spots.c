#include "collector/blind_spots.h"

#include "base/io.h"
#include "collector/procfs.h"

void blind_spots_note_privileged(struct encoder *encoder, const char *name)
{
    encoder_notice(encoder,
                   "%s and its children were not sampled: the kernel forbids it for a program "
                   "that is setuid or setgid, has file capabilities or is unreadable; collect as "
                   "the user and group that it runs as, or profile a plain copy of it",
                   name);
}

static bool is_alive(const struct thread *thread)
{
    struct task_status status;
    return procfs_task_status(thread->tid, &status) && !status.is_exiting;
}

static bool has_running_sibling(const struct tasks *tasks, const struct thread *thread)
{
    FOR_EACH_ENTRY (entry, &tasks->threads) {
        const struct thread *other = map_entry_pointer(entry);
        if (other != thread && other->process == thread->process && !other->end_ns)
            return true;
    }
    return false;
}

/* The exit record can come a moment before the thread takes its new name. */
static char *name_after_exec(const struct thread *thread)
{
    for (int tries = 0; tries < 8; tries++) {
        SCOPED(heap) char *name = procfs_line("/proc/%u/comm", thread->tid);
        if (!name)
            break;
        if (!text_equal(name, thread->name))
            return TAKE(name);
        sleep_ns(NS_PER_MS / 4);
    }
    return xasprintf("a program that %s started", thread->name);
}

void blind_spots_check_exit(struct encoder *encoder, const struct thread *thread)
{
    /* After exec, a process has only its main thread. */
    if (thread->tid != thread->process->pid || !is_alive(thread))
        return;
    /* Its id also lives on when a sibling calls exec. If that is privileged, it exits twice. */
    if (!thread->end_ns && has_running_sibling(encoder_tasks(encoder), thread))
        return;
    SCOPED(heap) char *name = name_after_exec(thread);
    blind_spots_note_privileged(encoder, name);
}

void blind_spots_check_survivors(struct encoder *encoder)
{
    const struct process *oldest = NULL;
    SCOPED(map) struct map survivors = {0};
    FOR_EACH_ENTRY (entry, &encoder_tasks(encoder)->threads) {
        const struct thread *thread = map_entry_pointer(entry);
        if (thread->end_ns || !is_alive(thread))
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
