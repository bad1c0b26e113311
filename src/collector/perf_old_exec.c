#include "collector/perf_old_exec.h"

#include "base/io.h"

#define EXEC_LASTS_NS NS_PER_SECOND

void old_execs_note_rename(struct old_execs *execs, struct task_ids ids, uint64_t time_ns)
{
    /* Whichever thread calls exec is the main one by then. */
    if (execs->is_needed && ids.tid == ids.pid)
        map_put(&execs->renamed_ns, ids.tid, time_ns);
}

void old_execs_note_exit(struct old_execs *execs, struct task_ids ids)
{
    map_put(&execs->renamed_ns, ids.tid, 0);
}

static bool is_library(const char *file_name)
{
    const char *suffix = strstr(file_name, ".so");
    return suffix && (!suffix[3] || suffix[3] == '.');
}

void old_execs_check(struct old_execs *execs, struct recorder *recorder, struct task_ids ids,
                     const struct mapped_file *file)
{
    uint64_t renamed_ns = map_get(&execs->renamed_ns, ids.tid);
    if (!renamed_ns || file->path[0] != '/' || text_starts_with(file->path, "//anon"))
        return;
    map_put(&execs->renamed_ns, ids.tid, 0);
    const struct thread *thread = tasks_find_thread(recorder->tasks, ids.tid);
    if (!thread || file->time_ns - renamed_ns > EXEC_LASTS_NS)
        return;
    /* The dynamic loader can be run as a program. */
    const char *file_name = path_base_name(file->path);
    bool is_loader = text_starts_with(file_name, "ld") && text_starts_with(thread->name, "ld");
    SCOPED(heap) char *name = xstrdup(thread->name);
    if (is_loader || !is_library(file_name))
        recorder_exec(recorder, ids, name, renamed_ns);
}
