#include "collector/perf_attach.h"

#include <errno.h>
#include <sys/resource.h>

enum { PASS_LIMIT = 16 };

/* The events must leave descriptors for the files that name their samples. */
static struct error *check_room(const struct perf_attach *attach, size_t new_threads)
{
    enum { SPARE = 32 };
    size_t cpus = attach->buffers->cpus.count, threads;
    size_t needed =
        perf_watches_descriptors(attach->watches, new_threads, &threads) + 2 * cpus + SPARE;
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    if (needed + catalog_descriptor_share(limit.rlim_cur) <= limit.rlim_cur)
        return NULL;
    return error_new("watching %zu threads on %zu CPUs takes more open files than the limit of "
                     "%zu; raise it (ulimit -Hn %zu), or add --sudo",
                     threads, cpus, (size_t)limit.rlim_cur,
                     needed + catalog_descriptor_share(UINT64_MAX));
}

static struct error *watch_thread(struct perf_attach *attach, struct task_ids ids,
                                  task_list *watched)
{
    map_put(&attach->tried, ids.tid, true);
    if (perf_watches_add(attach->watches, (int)ids.tid, 0)) {
        vector_push(watched, ids);
        return NULL;
    }
    int cause = errno;
    if (cause == ESRCH || !procfs_task_is_alive(ids.tid))
        return NULL;
    errno = cause;
    if (cause != EACCES && cause != EPERM)
        return perf_event_error(2);
    if (ids.pid == attach->subject->pid)
        return subject_refusal(attach->subject);
    SCOPED(heap) char *name = procfs_line("/proc/%u/comm", ids.pid);
    encoder_notice(attach->parser->recorder->encoder,
                   "the child process %s was not sampled, as it runs with other rights; add --sudo",
                   name ? name : "[unknown]");
    return NULL;
}

/* The pass is the last if the kernel told of each new thread's birth: its creator was watched. */
static struct error *make_pass(struct perf_attach *attach, task_list *watched, bool *is_last)
{
    SCOPED(vector) task_list threads = {0};
    subject_list_threads(attach->subject, &attach->tried, &threads);
    TRY(check_room(attach, threads.count));
    perf_buffers_drain(attach->buffers, attach->parser);
    *is_last = true;
    FOR_EACH (ids, &threads) {
        *is_last &= tasks_find_thread(attach->parser->recorder->tasks, ids->tid) != NULL;
        TRY(watch_thread(attach, *ids, watched));
    }
    return NULL;
}

/* Only now, so that what /proc says and what the events report leave no gap between them. */
static void introduce(struct recorder *recorder, const task_list *watched)
{
    SCOPED(map) struct map read_pids = {0};
    FOR_EACH (ids, watched) {
        if (!procfs_task_is_alive(ids->tid))
            continue;
        bool was_known = tasks_find_process(recorder->tasks, ids->pid);
        const struct thread *thread = recorder_thread(recorder, *ids, 0);
        if (was_known && !map_get(&read_pids, ids->pid))
            recorder_read_maps(recorder, thread);
        map_put(&read_pids, ids->pid, true);
    }
}

struct error *perf_attach_start(struct perf_attach *attach)
{
    SCOPED(vector) task_list watched = {0};
    bool is_last = false;
    for (int pass = 0; pass < PASS_LIMIT && !is_last; pass++)
        TRY(make_pass(attach, &watched, &is_last));
    if (!watched.count)
        return error_new("%s has exited; attach while it runs, or have Sonde start it",
                         attach->subject->description);
    perf_buffers_drain(attach->buffers, attach->parser);
    introduce(attach->parser->recorder, &watched);
    return NULL;
}

void perf_attach_finish(struct perf_attach *attach)
{
    SCOPED(vector) task_list watched = {0};
    bool is_last;
    /* These threads all but surely have events already, so a failure must not end the run. */
    if (attach->tried.count && subject_is_alive(attach->subject))
        error_free(make_pass(attach, &watched, &is_last));
    perf_attach_cleanup(attach);
}

void perf_attach_cleanup(struct perf_attach *attach)
{
    map_cleanup(&attach->tried);
    attach->tried = (struct map){0};
}
